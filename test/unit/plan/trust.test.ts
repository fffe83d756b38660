import { encryptionConfiguration } from "../../../components/plan/api-server-files";
import { reviewCommitment } from "../../../components/plan/commitment";
import { reviewCompletion, reviewRequest } from "../../../components/plan/ledger";
import { sheddingWarning } from "../../../components/plan/trust";

const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** `until` is the last record that this `up` reaches. Nodes are as in "cp1 cp2! w1", where ! means lost. */
function request(generation, changes: any = {}) {
  const {
    nodes = "cp1 cp2 cp3",
    roots = `roots ${generation}`,
    caKey = `key ${generation}`,
    oldest = 1,
    ...rest
  } = changes;
  return {
    kubernetesVersion: "1.34.3",
    reboot: "",
    restoredFrom: "",
    encryptionKey: 1,
    until: "completed",
    fixed: { pki: roots },
    trust: { generation, caKey, oldestEncryptionKey: oldest },
    nodes: nodes.split(" ").map((word) => {
      const name = word.replace("!", "");
      const role = name.startsWith("cp") ? "control-plane" : "worker";
      return { name, role, address: name, incarnation: 1, lost: name !== word };
    }),
    ...rest,
  };
}

/** Gives the ledger, and what the preview of the last request refuses. */
function play(...requests) {
  const records: any = {};
  let problems: string[] = [];
  for (const declared of requests) {
    const trust = declared.trust && { ...declared.trust, roots: declared.fixed.pki };
    const reviews = Object.entries({
      ledger: reviewRequest(records.ledger, declared),
      committed: reviewCommitment(records.committed, { ...declared, etcdVersion: "", trust }),
      completed: reviewCompletion(records.completed, declared),
    });
    problems = reviews.flatMap(([, review]) => review.problems.map(({ key, message }) => `${key}: ${message}`));
    const reached = reviews.slice(0, reviews.findIndex(([name]) => name === declared.until) + 1);
    for (const [name, { record }] of reached) records[name] = record;
  }
  return { ledger: records.ledger, problems: problems.join("\n") };
}

const released = request(1, { trust: undefined });
const failedEarly = { until: "ledger" };
const failedLate = { until: "committed" };

test.each([
  ["a rotation", [request(1), request(2)]],
  ["one whose roots the preview does not know", [request(1), request(2, { roots: unknown, caKey: unknown })]],
  ["one straight from the first release", [released, request(2)]],
  ["two in a row", [request(1), request(2), request(3)]],
  ["going on with one", [request(1), request(2, failedLate), request(2)]],
  ["taking back one that has issued nothing", [request(1), request(2, failedEarly), request(1)]],
  [
    "trying again with another CA",
    [request(1), request(2, failedEarly), request(1), request(2, { roots: "x", caKey: "x" })],
  ],
  ["correcting its CA", [request(1), request(2, failedEarly), request(2, { roots: "x", caKey: "x" })]],
  ["losing a control plane during one", [request(1), request(2, failedLate), request(2, { nodes: "cp1 cp2 cp3!" })]],
  ["adding a worker during one", [request(1), request(2, { nodes: "cp1 cp2 cp3 w1" })]],
  ["a restore onto new roots", [request(1), request(2, { nodes: "cp1! cp2! cp3! cp4", restoredFrom: "a" })]],
  [
    "shedding a key out of use",
    [request(1), request(1, { encryptionKey: 2 }), request(1, { encryptionKey: 2, oldest: 2 })],
  ],
])("%s passes", (_, requests) => expect(play(...requests).problems).toBe(""));

test.each([
  ["other roots in the same generation", [request(1), request(1, { roots: "x" })], "trust.generation: 2"],
  ["roots that a preview does not know", [released, request(1, { roots: unknown })], "pki: Fixed"],
  [
    "other roots under cover of a revert",
    [request(1), request(2, failedEarly), request(1, { roots: "x" })],
    "pki: Fixed",
  ],
  ["other roots once it issues", [request(1), request(2, failedLate), request(2, { roots: "x" })], "pki: Fixed"],
  ["keeping the CA's key", [request(1), request(2, { caKey: "key 1" })], "would revoke nothing"],
  ["bringing back an earlier key", [request(1), request(2), request(3, { caKey: "key 1" })], "served generation 1"],
  ["going back once it issues", [request(1), request(2, failedLate), request(1)], "would cut members off"],
  ["going back afterwards", [request(1), request(2), request(1)], "Put back 2"],
  ["starting another before one ends", [request(1), request(2, failedLate), request(3)], "Go to 2 first"],
  ["adding a control plane", [request(1), request(2, { nodes: "cp1 cp2 cp3 cp4" })], "cp4 cannot join or leave"],
  ["removing one", [request(1), request(2, failedLate), request(2, { nodes: "cp1 cp2" })], "cp3 cannot join or leave"],
  [
    "shedding a key that Secrets may be under",
    [request(1), request(1, { encryptionKey: 2, ...failedLate }), request(1, { encryptionKey: 2, oldest: 2 })],
    "still under key 1",
  ],
  [
    "asking for a shed key again",
    [request(1, { encryptionKey: 2, oldest: 2 }), request(1, { encryptionKey: 2 })],
    "are gone",
  ],
])("%s is refused", (_, requests, message) => expect(play(...requests).problems).toContain(message));

test("the cluster's id outlives its roots", () => {
  expect(play(released, request(2), request(3)).ledger.clusterId).toBe("roots 1");
});

test("a lost node is remembered after its entry has gone, until its name is used again", () => {
  const lost = (...steps) =>
    play(...steps.map((nodes) => request(1, { nodes }))).ledger.lostNodes.map(({ name }) => name);
  expect(lost("cp1 w1 w2", "cp1 w1! w2", "cp1 w1!", "cp1")).toEqual(["w1"]);
  expect(lost("cp1 w1", "cp1 w1!", "cp1", "cp1 w1")).toEqual([]);
});

test("keys keep their numbers when older ones are shed", () => {
  const names = (writeWith) =>
    (encryptionConfiguration(["c", "d"], 3, writeWith) as any).resources[0].providers.map(({ secretbox }) =>
      secretbox ? `${secretbox.keys[0].name}=${secretbox.keys[0].secret}` : "identity",
    );
  expect(names(4)).toEqual(["key4=d", "identity", "key3=c"]);
  expect(names(0)).toEqual(["identity", "key3=c", "key4=d"]);
});

test("only the up that sheds keys warns, with the date if it is known", () => {
  expect(sheddingWarning(1, 2, { 2: "2030-01-01" })).toContain("before key 2 took over, at 2030-01-01, will");
  expect(sheddingWarning(1, 2, {})).toContain("before key 2 took over will");
  expect(sheddingWarning(2, 2, {})).toBeUndefined();
});
