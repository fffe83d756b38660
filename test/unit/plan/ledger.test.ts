import { fixedProblems, reviewCompletion, reviewRequest } from "../../../components/plan/ledger";
import { dueOn, mayFound, neighbours, predecessors } from "../../../components/plan/order";

/** "cp1 w1! w2@2": a control plane, a lost worker, and a worker in its second incarnation. */
function declare(nodes, changes = {}): any {
  const parse = (word) => {
    const [, name, incarnation = 1, lost] = /^(\w+)(?:@(\d))?(!)?$/.exec(word)!;
    const role = name!.startsWith("cp") ? "control-plane" : "worker";
    return { name, role, address: `address of ${name}`, incarnation: Number(incarnation), lost: Boolean(lost) };
  };
  const fixed = { podSubnet: "10.244.0.0/16" };
  return {
    kubernetesVersion: "1.33.4",
    reboot: "",
    restoredFrom: "",
    encryptionKey: 1,
    fixed,
    nodes: nodes.split(" ").map(parse),
    ...changes,
  };
}

/** Plays requests that all complete, and gives the ledger and the problems of the last. */
function play(...requests) {
  let ledger, completed, problems;
  for (const request of requests.map((given) => (typeof given === "string" ? declare(given) : given))) {
    const reviews = [reviewRequest(ledger, request), reviewCompletion(completed, request)];
    [ledger, completed] = reviews.map((review) => review.record);
    problems = reviews.flatMap((review) => review.problems.map(({ message }) => message)).join("\n");
  }
  return { ledger, problems };
}

const version = (kubernetesVersion, nodes = "cp1") => declare(nodes, { kubernetesVersion });
const edited = (nodes, changes) =>
  declare(nodes, { nodes: declare(nodes).nodes.map((node) => ({ ...node, ...changes[node.name] })) });

test.each([
  ["a changed range", ["cp1", declare("cp1", { fixed: { podSubnet: "10.1.0.0/16" } })], "built with 10.244.0.0/16"],
  ["a retired name", ["cp1 w1", "cp1", "cp1 w2", "cp1 w1"], "incarnation: 2"],
  ["a lost node that returns", ["cp1 w1", "cp1 w1!", "cp1 w1"], "is retired"],
  ["an earlier incarnation", ["cp1 w1", "cp1 w1@2", "cp1 w1"], "incarnation: 3"],
  ["swapping the only control plane", ["cp1", "cp2"], "lose every control plane"],
  ["wiping the only control plane", ["cp1", "cp1@2"], "lose every control plane"],
  ["losing one of two", ["cp1 cp2", "cp1 cp2!"], "lose quorum"],
  ["losing two of three", ["cp1 cp2 cp3", "cp1 cp2! cp3@2"], "lose quorum"],
  [
    "a restore beside a live control plane",
    ["cp1", declare("cp1 cp2", { restoredFrom: "a" })],
    "needs new control planes",
  ],
  ["a skipped minor version", ["cp1", version("1.35.0")], "Upgrade to 1.34 first"],
  ["an older patch", [version("1.33.10"), version("1.33.9")], "cannot go down"],
  ["a moved node", ["cp1 w1", edited("cp1 w1", { w1: { address: "elsewhere" } })], "cannot move"],
  ["a changed role", ["cp1 w1", edited("cp1 w1", { w1: { role: "control-plane" } })], "raise its incarnation"],
  ["a renamed host", ["cp1 w1", edited("cp1 w2", { w2: { address: "address of w1" } })], "belongs to w1"],
  ["a skipped encryption key", ["cp1", declare("cp1", { encryptionKey: 3 })], "rotate to 2"],
])("refuses %s", (_name, requests, message) => expect(play(...requests).problems).toContain(message));

test.each([
  ["a retired name with the opt-in", ["cp1 w1", "cp1", "cp1 w1@2"]],
  ["three shrinking to one", ["cp1 cp2 cp3", "cp3"]],
  ["replacing a dead founder", ["cp1 cp2 cp3", "cp1! cp2 cp3 cp4"]],
  ["a restore", ["cp1 w1", declare("cp1! cp2 w1", { restoredFrom: "a" })]],
  ["giving up every node", ["cp1 w1", "cp1! w1!"]],
  ["a later patch", [version("1.33.9"), version("1.33.10")]],
  ["a name that objects also have", ["cp1", "cp1 constructor"]],
])("allows %s", (_name, requests) => expect(play(...requests).problems).toBe(""));

test("an unchanged request leaves the ledger as it is", () => {
  expect(play("cp1 w1", "cp1 w2", "cp1 w2").ledger).toEqual(play("cp1 w1", "cp1 w2").ledger);
});

test("taking a setting back is a new revision, so that the step runs again", () => {
  const configured = (configuration) => declare("cp1", { configuration });
  expect(play(...["a", "a", "b", "a"].map(configured)).ledger.revision).toBe(2);
});

test("a mistyped version that never completed can be corrected", () => {
  const asked = play("cp1", version("1.34.99")).ledger;
  expect(reviewRequest(asked, version("1.34.3")).problems).toEqual([]);
  expect(reviewCompletion({ declared: declare("cp1") }, version("1.34.3")).problems).toEqual([]);
});

test("a key that was asked for cannot be taken back, even if that up never finished", () => {
  const asked = play("cp1", declare("cp1", { encryptionKey: 2 })).ledger;
  expect(reviewRequest(asked, declare("cp1")).problems).toEqual([
    { key: "encryptionKey", message: "Secrets may be under key 2 already. Keep it at 2, or rotate to 3." },
  ]);
});

test("a range can be corrected until the cluster is founded, but not in a ledger from 0.1.0", () => {
  const corrected = declare("cp1", { fixed: { podSubnet: "10.1.0.0/16" } });
  const { ledger } = play("cp1");
  expect(reviewRequest(ledger, corrected).problems).toEqual([]);
  expect(reviewRequest({ ...ledger, revisions: undefined }, corrected).problems).toHaveLength(1);
});

describe("the cluster's id", () => {
  const withCas = (pki) => declare("cp1", { fixed: { pki } });

  test("is that of its first CAs, whatever comes after", () => {
    const { record } = reviewRequest(undefined, withCas("first"));
    expect(record.clusterId).toBe("first");
    expect(reviewRequest(record, withCas("second")).record.clusterId).toBe("first");
    expect(reviewRequest({ ...record, declared: withCas("second") }, withCas("second")).record.clusterId).toBe("first");
  });

  test("stays as it was in a ledger from 0.1.0", () => {
    const old = { ...reviewRequest(undefined, withCas("first")).record, clusterId: undefined };
    expect(reviewRequest(old, withCas("second")).record.clusterId).toBe("first");
  });
});

test("a preview that does not know the endpoint passes", () => {
  const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
  const old = { controlPlaneEndpoint: "lb:6443" };
  expect(fixedProblems(old, { ...old, controlPlaneEndpoint: unknown })).toEqual([]);
  expect(fixedProblems(old, { controlPlaneEndpoint: "other:6443" })).toHaveLength(1);
});

describe("order", () => {
  function order({ members, rollout }, lanes) {
    const due = members.filter(
      (member) => member.name.startsWith("w") && dueOn(member, rollout, undefined, {}).restart,
    );
    return Object.fromEntries(predecessors(members, ["cp1", "cp2"], lanes, [due.map(({ name }) => name)]));
  }

  test("control planes go oldest first, and new workers all at once", () => {
    expect(order(play("cp2 w1", "cp1 cp2 w1 w2 w3").ledger, 1)).toEqual({ cp1: "cp2" });
  });

  test("an upgrade queues the workers that it drains, also when it is tried again", () => {
    const upgrade = version("1.34.3", "cp1 w1 w2 w3 w4");
    expect(order(play("cp1 w1 w2 w3", upgrade, upgrade).ledger, 1)).toEqual({ w2: "w1", w3: "w2" });
    expect(order(play("cp1 w1 w2 w3", upgrade).ledger, 2)).toEqual({ w3: "w1" });
  });

  test("a worker that has finished the latest rollout is queued no more", () => {
    const [member, mark] = [
      { name: "w1", since: 0, arrival: 0 },
      { restart: "a", work: "a" },
    ];
    expect(dueOn(member, 1, mark, mark)).toEqual({ restart: false, work: false });
    expect(dueOn(member, 1, mark, { restart: "a", work: "b" })).toEqual({ restart: false, work: true });
    // A preview does not know a certificate that is being renewed.
    expect(dueOn(member, 1, mark, {})).toEqual({ restart: true, work: true });
    expect(dueOn(member, 1, undefined, mark)).toEqual({ restart: true, work: true });
    expect(dueOn({ ...member, since: 1 }, 1, undefined, mark)).toEqual({ restart: false, work: false });
  });

  test("each worker tries pod traffic with one older node", () => {
    const { members } = play("w1 cp2", "w2 cp1 w1 cp2").ledger;
    expect(Object.fromEntries(neighbours(members, ["cp1", "cp2"]))).toEqual({ w1: "cp2", w2: "w1" });
  });

  test("a later control plane may not found the cluster", () => {
    const { members } = play("cp1 cp2", "cp3 cp1 cp2").ledger;
    expect(["cp1", "cp2", "cp3"].map((name) => mayFound(name, members, ["cp1", "cp2", "cp3"]))).toEqual([
      true,
      true,
      false,
    ]);
  });
});
