import execa from "execa";
import path from "node:path";
import sshpk from "sshpk";
import { packageRoot } from "../components/package-files";
import { toAddress, toNumber } from "../components/plan/ranges";
import { bootHosts, removeHosts, type LabHost } from "../lab";
import { setCpuWeight } from "../lab/hosts/cpu";
import { LabStack } from "../lab/pulumi";
import { labSecretPaths, labStackConfig } from "../lab/stack-config";
import { runBareKubeadm, stageBareKubeadm } from "./bare";
import { timeUntilReady } from "./build";
import { type Build, compare, type Figure, median, ratio, spread, spreadDoubts } from "./compare";
import { loginCount, mustRun, peakMegabytes, repeat, seconds, up } from "./measure";

/** `value` is the figure that the target is set for; the rest is what it was made of. */
export type Figures = Record<string, Figure>;

const SHORT_RUNS = 3;

const hostNames = (count: number): string[] =>
  Array.from({ length: count }, (_, index) => (index === 0 ? "bench-cp1" : `bench-worker${index}`));

async function withStack<T>(name: string, work: (stack: LabStack) => Promise<T>, program?: string): Promise<T> {
  await (await LabStack.open(name)).remove();
  const stack = await LabStack.open(name, { program });
  return work(stack).finally(() => stack.remove());
}

async function withHosts<T>(names: string[], work: (hosts: LabHost[]) => Promise<T>): Promise<T> {
  await removeHosts(names);
  const hosts = await bootHosts(names);
  // A real control plane has processors of its own. With one share in fifty, its API server times out.
  return setCpuWeight(names[0]!, names.length)
    .then(() => work(hosts))
    .finally(() => removeHosts(names));
}

const timeBareKubeadm = (count: number): Promise<Build> =>
  withHosts(hostNames(count), async (hosts) => {
    await stageBareKubeadm(hosts);
    return timeUntilReady(hosts, () => runBareKubeadm(hosts));
  });

function timeBuild(stack: LabStack, hosts: LabHost[]): Promise<Build> {
  stack.setConfig(labStackConfig(hosts), labSecretPaths);
  return timeUntilReady(hosts, () => up(stack));
}

/** The sides take turns, so that a slow spell of the machine falls on both. */
export async function small(): Promise<Figures> {
  const runs = await repeat(SHORT_RUNS, async () => ({
    bare: await timeBareKubeadm(3),
    bulkhead: await withHosts(hostNames(3), (hosts) => withStack("bench", (stack) => timeBuild(stack, hosts))),
  }));
  return {
    small: compare(
      runs.map((run) => run.bulkhead),
      runs.map((run) => run.bare),
    ),
  };
}

async function distinctIdentities(stack: LabStack): Promise<number> {
  const cli = path.join(packageRoot, "dist/cli/main.js");
  const { stdout, failed } = await execa.node(cli, ["verify", "--json", "--stack", stack.name], { reject: false });
  if (failed) console.error(`verify did not pass:\n${stdout}`);
  return Number(/(\d+) distinct identities/.exec(stdout)?.[1] ?? 0);
}

async function unchanged(stack: LabStack, hosts: LabHost[]): Promise<Figures> {
  const program = path.join(__dirname, "empty-program.js");
  const before = await loginCount(hosts);
  const timeBoth = async (empty: LabStack): Promise<number[]> => [
    await seconds(() => up(empty)),
    await seconds(() => up(stack)),
  ];
  const runs = await withStack("bench-empty", (empty) => repeat(SHORT_RUNS, () => timeBoth(empty)), program);
  const [empties, ups] = [runs.map(([empty]) => empty!), runs.map(([, full]) => full!)];
  const [emptySeconds, upSeconds] = [median(empties), median(ups)];
  const connections = (await loginCount(hosts)) - before;
  const state = (await stack.run(["stack", "export"])).stdout;
  const perNode = (text: string): number => ratio(text.length / 1000, hosts.length);
  return {
    noChange: {
      value: ratio(upSeconds, emptySeconds),
      upSeconds,
      emptySeconds,
      connections,
      upSpread: spread(ups),
      emptySpread: spread(empties),
      doubts: [...spreadDoubts("The up", ups), ...spreadDoubts("The empty program", empties)],
    },
    stateKbPerNode: { value: perNode(state), withoutIndentation: perNode(JSON.stringify(JSON.parse(state))) },
  };
}

async function buildFifty(
  stack: LabStack,
  all: LabHost[],
): Promise<{ build: Build; identities: number; figures: Figures }> {
  const hosts = all.slice(0, 50);
  const build = await timeBuild(stack, hosts);
  const identities = await distinctIdentities(stack);
  const figures = await unchanged(stack, hosts);
  const before = await loginCount(hosts.slice(1));
  const addSeconds = (await timeBuild(stack, all)).seconds;
  const stepsOnOtherWorkers = (await loginCount(hosts.slice(1))) - before;
  const addOne = { value: ratio(addSeconds, build.seconds), addSeconds, stepsOnOtherWorkers };
  return { build, identities, figures: { addOne, ...figures } };
}

/** Bare kubeadm runs before Bulkhead and again after, and the quicker run counts. */
export async function fifty(): Promise<Figures> {
  const first = await timeBareKubeadm(50);
  const { build, identities, figures } = await withHosts(hostNames(51), (all) =>
    withStack("bench", (stack) => buildFifty(stack, all)),
  );
  const second = await timeBareKubeadm(50);
  return { fifty: { ...compare([build], [first, second]), identities }, ...figures };
}

/** A preview touches no host, so these need not exist. */
function timePreview(count: number): Promise<number> {
  const hostKey = sshpk.generatePrivateKey("ed25519").toPublic().toString("ssh").split(" ", 2).join(" ");
  const hosts = hostNames(count).map((name, index) => ({
    name,
    hostKey,
    address: toAddress(toNumber("10.213.0.2") + index),
  }));
  return withStack("bench", (stack) => {
    stack.setConfig(
      { ...labStackConfig(hosts), nodeSubnet: "10.213.0.0/23", podSubnet: "10.244.0.0/15" },
      labSecretPaths,
    );
    return seconds(() => mustRun(stack, ["preview"]));
  });
}

export async function preview(): Promise<Figures> {
  const fiftySeconds = median(await repeat(SHORT_RUNS, () => timePreview(50)));
  let fiveHundredSeconds = 0;
  const megabytes = await peakMegabytes(async () => (fiveHundredSeconds = await timePreview(500)));
  return {
    preview500: { value: ratio(fiveHundredSeconds, fiftySeconds), fiveHundredSeconds, fiftySeconds, megabytes },
  };
}
