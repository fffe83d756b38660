import { startMirror } from "../../lab";
import { describeInLab, TestCluster } from "../support/cluster";
import { checkCluster } from "../support/lifetime/checks";
import { filesWithCredentials } from "../support/lifetime/credentials";
import { Deck } from "../support/lifetime/deck";
import { destroy } from "../support/lifetime/upkeep";
import { versions, Walk } from "../support/lifetime/walk";

function wholeNumber(variable: string, usual: number) {
  const text = process.env[variable] ?? String(usual);
  if (!/^\d{1,9}$/.test(text)) throw new Error(`${variable} must be a whole number, not "${text}".`);
  return Number(text);
}

const seed = wholeNumber("BULKHEAD_SEED", 1);
const moves = wholeNumber("BULKHEAD_MOVES", 25);
const verifyEvery = 6;

describeInLab(`a lifetime of ${moves} moves, from seed ${seed}`, () => {
  let mirror;
  let walk: Walk;
  const deck = new Deck();

  /** Says what it does and how long that took, and on a failure how the cluster got there. */
  async function narrated(name: string, work: () => Promise<unknown>, check = async () => {}) {
    const since = (time) => Math.round((Date.now() - time) / 1000);
    const began = Date.now();
    walk.note(name);
    try {
      await work();
      const worked = Date.now();
      await check();
      walk.note(`  done in ${since(began)} s, ${since(worked)} s of it checks; nodes: ${walk.nodes.join(" ")}`);
    } catch (error) {
      process.stderr.write(`\nThe walk that failed (BULKHEAD_SEED=${seed}):\n${walk.log.join("\n")}\n${error}\n\n`);
      throw error;
    }
  }

  beforeAll(async () => {
    mirror = await startMirror([versions.first, versions.last]);
    const config = { ...mirror.settings, kubernetesVersion: versions.first, authorizedKeys: { ops: [] } };
    walk = new Walk(seed, await TestCluster.create(`life${seed}`, [], config, { kubernetesVersion: versions.first }));
    await walk.add("cp", "worker");
  });
  afterAll(async () => {
    await walk?.cluster.dispose();
    await mirror?.stop();
  });

  test("the cluster is built", () =>
    narrated(
      "build",
      () => walk.cluster.up(),
      () => checkCluster(walk, { verify: false }),
    ));

  test("the search for joining credentials finds one that is planted", async () => {
    await walk.cluster.on("worker1", "cat >/run/planted", Object.values(walk.enrolmentKeys)[0]);
    expect(await filesWithCredentials(walk)).toEqual(["worker1:/run/planted"]);
    await walk.cluster.on("worker1", "rm /run/planted");
  });

  for (let move = 1; move <= moves; move++) {
    test(`move ${move} leaves the cluster as declared`, () => {
      walk.nextMove();
      const task = deck.deal(walk);
      const verify = move % verifyEvery === 0 || move === moves;
      return narrated(
        task.name,
        () => task.play(walk),
        () => checkCluster(walk, { verify }),
      );
    });
  }

  test("destroy leaves nothing on the hosts", () => {
    walk.nextMove();
    return narrated(destroy.name, () => destroy.play(walk));
  });
});
