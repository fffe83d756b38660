import fc from "fast-check";
import { reviewCommitment } from "../../../components/plan/commitment";
import { commitment, declaredSettings, stepDigests } from "../../../components/plan/declaration";
import { reviewCompletion, reviewRequest } from "../../../components/plan/ledger";
import { nodeSchema } from "../../../components/plan/nodes";
import { dueOn, predecessors } from "../../../components/plan/order";
import { clusterSettingsSchema } from "../../../components/plan/settings";

// The ledger's side of the `lifetime` journey: edits, updates that stop anywhere, and reverts.

const minorOf = (config) => Number(config.kubernetesVersion.split(".")[1]);
const live = (config, role) => config.nodes.filter((node) => !node.lost && node.role === role);
const fresh = (config, role) => config.nodes.push({ name: `n${config.named++}`, role, incarnation: 1 });
const pick = (nodes, index) => nodes[index % nodes.length] ?? {};

const edits = {
  upgrade: (config) => (config.kubernetesVersion = `1.${minorOf(config) + 1}.0`),
  rotate: (config) => config.encryptionKey++,
  kubelet: (config, n) => (config.kubelet = { maxPods: 100 + n }),
  proxy: (config, n) => (config.httpProxy = { url: `http://proxy${n}.test` }),
  reboot: (config, n) => (config.reboot = `r${n}`),
  block: (config, n) => (config.podNetwork = { blockedAddresses: [`192.0.2.${n}`] }),
  patience: (config, n) => (config.drainTimeoutSeconds = 100 + n),
  range: (config, n) => (config.podSubnet = `10.${200 + n}.0.0/16`),
  label: (config, n) => (pick(config.nodes, n).labels = { tier: `t${n}` }),
  addWorker: (config) => fresh(config, "worker"),
  addControlPlane: (config) => fresh(config, "control-plane"),
  remove: (config, n) => config.nodes.length > 1 && config.nodes.splice(n % config.nodes.length, 1),
  lose: (config, n) => (pick(live(config, "worker"), n).lost = true),
  rejoin: (config, n) => pick(live(config, "worker"), n).incarnation++,
};

/** How far an `up` gets. Steps have touched the hosts by the end of each. */
const stages = ["prepared", "committed", "finished"];

const moves = fc.array(
  fc.record({
    edit: fc.constantFrom(...Object.keys(edits)),
    n: fc.nat(5),
    reaches: fc.constantFrom(...stages),
    reverted: fc.boolean(),
  }),
  { minLength: 5, maxLength: 20 },
);

function plan({ nodes: given, ...rest }: any) {
  delete rest.named;
  const settings = clusterSettingsSchema.parse(rest);
  const nodes = given.map((node) => nodeSchema.parse(node));
  const declared = {
    ...declaredSettings(settings),
    digests: stepDigests(settings, nodes, { scripts: "", salt: "" }),
    nodes: nodes.map((node) => ({ ...node, address: node.name })),
  };
  return { declared, begun: commitment(settings, nodes) };
}

/** What a step's inputs would be. Pulumi runs the step if they differ from those of the last that succeeded. */
const inputsOf = ({ revisions, rollout, revision }) => ({ ...revisions, rollout, revision });

class Stack {
  ledger;
  committed;
  completed;
  /** What the hosts may hold by now. */
  hosts = { minor: 0, key: 0, podSubnet: undefined, left: new Set() };
  finished: any = { marks: {} };
  /** The kinds of step that were given anything else since the last `up` that finished. */
  disturbed = new Set<string>();

  review(config) {
    const { declared, begun } = plan(config);
    const reviews = [
      reviewRequest(this.ledger, declared),
      reviewCommitment(this.committed, begun),
      reviewCompletion(this.completed, declared),
    ];
    return {
      records: reviews.map(({ record }) => record) as any[],
      problems: reviews.flatMap((each) => each.problems),
    };
  }

  up(config, reaches) {
    const { records, problems } = this.review(config);
    for (const { message } of problems) expect(message).toMatch(/\. .*(Put|Keep|Choose|Add|Go|Upgrade|Remove|use)/);
    if (problems.length > 0) return false;
    const [ledger, committed, completed] = records;
    this.expectHarmless(config);
    this.expectStepsToRun(ledger);
    this.expectQueued(config, ledger);

    const present = new Set(ledger.declared.nodes.filter((node) => !node.lost).map(identity));
    for (const node of this.ledger?.declared.nodes ?? [])
      if (!present.has(identity(node))) this.hosts.left.add(identity(node));
    this.ledger = ledger;
    this.hosts.key = config.encryptionKey;
    if (reaches === "prepared") return true;
    this.committed = committed;
    Object.assign(this.hosts, { minor: minorOf(config), podSubnet: config.podSubnet });
    if (reaches === "committed") return true;
    this.completed = completed;
    const mark = { restart: String(ledger.rollout), work: "" };
    this.finished = { ledger, marks: Object.fromEntries(live(config, "worker").map((node) => [identity(node), mark])) };
    this.disturbed.clear();
    return true;
  }

  expectHarmless(config) {
    expect(minorOf(config)).toBeGreaterThanOrEqual(this.hosts.minor);
    expect(minorOf(config)).toBeLessThanOrEqual((this.hosts.minor || Infinity) + 1);
    expect(config.encryptionKey).toBeGreaterThanOrEqual(this.hosts.key);
    expect(config.podSubnet).toBe(this.hosts.podSubnet ?? config.podSubnet);
    expect(config.nodes.filter((node) => !node.lost && this.hosts.left.has(identity(node)))).toEqual([]);
  }

  expectStepsToRun(ledger) {
    const last = this.finished.ledger;
    if (!last) return;
    for (const [kind, digest] of Object.entries(ledger.declared.digests)) {
      if (digest !== last.declared.digests[kind]) this.disturbed.add(kind);
    }
    // A node that has left has no step.
    const due = [...this.disturbed].filter((kind) => kind in ledger.declared.digests);
    for (const kind of due) expect(inputsOf(ledger)[kind]).not.toBe(inputsOf(last)[kind]);
    expect(ledger.rollout !== last.rollout).toBe(this.disturbed.has("restart"));
  }

  expectQueued(config, ledger) {
    const workers = live(config, "worker");
    const queue = ledger.members.filter((member) => {
      const node = workers.find(({ name }) => name === member.name);
      return (
        node &&
        dueOn(member, ledger.rollout, this.finished.marks[identity(node)], { restart: String(ledger.rollout) }).restart
      );
    });
    const names = queue.map(({ name }) => name);
    const established = workers.filter((node) => this.finished.marks[identity(node)]).map(({ name }) => name);
    expect(established.filter((name) => names.includes(name))).toEqual(
      this.disturbed.has("restart") ? established : [],
    );
    const waitsFor = predecessors(ledger.members, [], 2, [names]);
    expect(names.filter((name) => !waitsFor.has(name)).length).toBeLessThanOrEqual(2);
  }
}

const identity = (node) => `${node.name} ${node.incarnation}`;

test("whatever is edited, cut off and taken back, nothing accepted does harm and there is always a way on", () => {
  const seen = { reverted: 0, refused: 0 };
  const walk = fc.property(moves, (steps) => {
    const stack = new Stack();
    let config: any = {
      kubernetesVersion: "1.33.4",
      podSubnet: "10.244.0.0/16",
      encryptionKey: 1,
      nodes: [],
      named: 0,
    };
    for (const role of ["control-plane", "worker", "worker", "worker"]) fresh(config, role);

    for (const { edit, n, reaches, reverted } of steps) {
      const previous = structuredClone(config);
      edits[edit](config, n);
      if (live(config, "control-plane").length === 0 || !stack.up(config, reaches)) {
        config = { ...previous, named: config.named };
      } else if (reverted && reaches !== "finished") {
        const back = { ...previous, named: config.named };
        const taken = stack.up(back, "finished");
        seen[taken ? "reverted" : "refused"]++;
        if (taken) config = back;
      }
      // The config in hand is never a dead end, and asking for it again changes nothing.
      const { records, problems } = stack.review(config);
      expect(problems).toEqual([]);
      if (stack.ledger) expect(records[0]).toEqual(stack.ledger);
    }
  });
  fc.assert(walk, { seed: Number(process.env.BULKHEAD_SEED ?? 1), numRuns: 60 });
  expect(Math.min(seen.reverted, seen.refused)).toBeGreaterThan(10);
});
