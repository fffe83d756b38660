import fc from "fast-check";
import fs from "node:fs";
import { powerOff, powerOn, startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { etcdMembers } from "../support/inspect";
import { secret, secretValue } from "../support/workloads";

const seed = Number(process.env.BULKHEAD_SEED ?? 1);
const blowsPerOperation = 7;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function descendantsOf(pid): number[] {
  const read = (task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean);
  try {
    return fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap(read)
      .flatMap((child) => [Number(child), ...descendantsOf(child)]);
  } catch {
    return [];
  }
}

describeInLab(`interruptions, from seed ${seed}`, () => {
  let cluster, mirror;
  let draw = 0;
  const landed: string[] = [];

  const blows = {
    async pulumi(up) {
      for (const pid of [up.pid, ...descendantsOf(up.pid)])
        if (fs.existsSync(`/proc/${pid}`)) process.kill(pid, "SIGKILL");
      await up;
      await cluster.stack.run(["cancel", "--yes"]);
    },
    connection: (_up, host) => cluster.tryOn(host, "kill -KILL $(pidof sshd-session)"),
    async host(_up, host) {
      await powerOff(cluster.name(host));
      await powerOn(cluster.name(host));
    },
  };

  /** Strikes one `up` after another, a random while into the step that does the work, then lets one finish. */
  async function interrupted(operation, host, step, longestDelayMs) {
    const arbitrary = fc.tuple(fc.constantFrom(...Object.keys(blows)), fc.noBias(fc.nat(longestDelayMs)));
    const plan = fc.sample(arbitrary, { seed: seed + draw++, numRuns: blowsPerOperation });
    // Earliest first, so that the work is not done before the last blow.
    for (const [blow, delay] of plan.sort((a, b) => a[1] - b[1])) {
      // A step that outlived the last blow may have done the work, and then nothing is left to interrupt.
      const up = cluster.tryUp();
      let ended = false;
      void up.then(() => (ended = true));
      const running = `grep -qF '${step}' /run/bulkhead/step.sh`;
      while (!ended && (await cluster.tryOn(host, running)).exitCode !== 0) await sleep(100);
      await sleep(delay);
      if (!ended) {
        await blows[blow](up, host);
        landed.push(`${operation}: ${blow} after ${delay} ms`);
      }
      await up;
    }
    await cluster.up();
    const declared = cluster.config.nodes.map(({ name }) => name.replace(cluster.name(""), "")).sort();
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(declared));
    expect(await etcdMembers(cluster, "cp1")).toEqual(declared.filter((name) => name.startsWith("cp")));
    await cluster.expectSound();
  }

  beforeAll(async () => {
    mirror = await startMirror(["1.33.4", "1.34.3"]);
    const config = { ...mirror.settings, kubernetesVersion: "1.33.4" };
    cluster = await TestCluster.create("cut", ["cp1"], config, { kubernetesVersion: "1.33.4" });
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("init converges", async () => {
    await interrupted("init", "cp1", "MAY_FOUND", 6000);
    await cluster.apply(secret("data", "precious"));
  });

  test("a worker's join converges", async () => {
    await cluster.add(["worker1"], { kubernetesVersion: "1.33.4" });
    await interrupted("join", "worker1", "kubeadm join", 1500);
  });

  test("a control plane's join converges", async () => {
    await cluster.add(["cp2"], { kubernetesVersion: "1.33.4" });
    await interrupted("promotion", "cp2", "kubeadm join", 6000);
  });

  test("a control plane's removal converges", async () => {
    cluster.drop("cp2");
    await interrupted("removal", "cp1", "remove_leavers", 2000);
  });

  test("an upgrade converges", async () => {
    cluster.config.kubernetesVersion = "1.34.3";
    await interrupted("upgrade", "cp1", "kubeadm join", 15_000);
  });

  test("at least 20 blows landed, and no data was lost", async () => {
    console.log(landed.join("\n"));
    expect(landed.length).toBeGreaterThanOrEqual(20);
    expect(await secretValue(cluster, "data")).toBe("precious");
  });
});
