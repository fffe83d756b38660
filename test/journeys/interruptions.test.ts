import fc from "fast-check";
import { setTimeout as sleep } from "node:timers/promises";
import { startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { etcdMembers } from "../support/inspect";
import { cutConnection, cutPower, hasEnded, killPulumi, untilStepRuns } from "../support/interruptions";
import { secret, secretValue } from "../support/workloads";

const seed = Number(process.env.BULKHEAD_SEED ?? 1);
const faultsPerOperation = 5;
const leastFaults = 20;

describeInLab(`interruptions, from seed ${seed}`, () => {
  let cluster, mirror;
  let draw = 0;
  const landed: string[] = [];

  const faults = {
    pulumi: (up) => killPulumi(cluster, up),
    connection: (_up, host) => cutConnection(cluster, host),
    host: (_up, host) => cutPower(cluster, host),
  };

  /** Interrupts one `up` after another, a random while into the step that does the work, then lets one finish. */
  async function interrupted(operation, host, step, longestDelayMs) {
    const arbitrary = fc.tuple(fc.constantFrom(...Object.keys(faults)), fc.noBias(fc.nat(longestDelayMs)));
    const plan = fc.sample(arbitrary, { seed: seed + draw++, numRuns: faultsPerOperation });
    // Earliest first, so that the work is not done before the last fault.
    for (const [fault, delay] of plan.sort((a, b) => a[1] - b[1])) {
      // A step that outlived the last fault may have done the work, and then nothing is left to interrupt.
      const up = cluster.tryUp();
      if (await untilStepRuns(cluster, up, host, step)) await sleep(delay);
      if (!hasEnded(up)) {
        await faults[fault](up, host);
        landed.push(`${operation}: ${fault} after ${delay} ms`);
      }
      await up;
    }
    await cluster.up();
    const declared = cluster.config.nodes.map(({ name }) => name.replace(cluster.name(""), "")).sort();
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(declared));
    expect(await etcdMembers(cluster, "cp1")).toEqual(declared.filter((name) => name.startsWith("cp")));
    await cluster.expectSound();
  }

  async function interruptedJoin(host) {
    await cluster.add([host]);
    await interrupted("join", host, "kubeadm join", 1500);
  }

  async function interruptedPromotion(host) {
    await cluster.add([host]);
    await interrupted("promotion", host, "kubeadm join", 6000);
  }

  async function interruptedRemoval(host) {
    cluster.drop(host);
    await interrupted("removal", "cp1", "step-settle", 2000);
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
    await interrupted("init", "cp1", "step-found", 6000);
    await cluster.apply(secret("data", "precious"));
  });

  test("a worker's join converges", () => interruptedJoin("worker1"));

  test("a control plane's join converges", () => interruptedPromotion("cp2"));

  test("a control plane's removal converges", () => interruptedRemoval("cp2"));

  test("an upgrade converges", async () => {
    cluster.config.kubernetesVersion = "1.34.3";
    await interrupted("upgrade", "cp1", "kubeadm join", 15_000);
  });

  // How many faults find work still to be done varies from run to run.
  test(`further rounds converge until ${leastFaults} faults have landed, and no data is lost`, async () => {
    for (let round = 2; round <= 4 && landed.length < leastFaults; round++) {
      await interruptedJoin(`worker${round}`);
      await interruptedPromotion(`cp${round + 1}`);
      await interruptedRemoval(`cp${round + 1}`);
    }
    console.log(landed.join("\n"));
    expect(landed.length).toBeGreaterThanOrEqual(leastFaults);
    expect(await secretValue(cluster, "data")).toBe("precious");
  });
});
