import { readNode } from "../../../cli/status/gather";
import { unfinishedRequests } from "../../../cli/status/records";
import { halfDone } from "../../../cli/status/status";
import { formatStatus } from "../../../cli/status/text";
import { Facts } from "../../../cli/verify/facts";

const node = (name: string, ...facts: string[]) =>
  readNode(name, Facts.parse(["begin", ...facts, "node\tReady", "kubelet\tv1.34.3", "end"].join("\n")));
const shown = (nodes, more = {}) =>
  formatStatus({ kubernetesVersion: "1.34.3", nodes, halfDone: halfDone(nodes, "1.34.3"), ...more });

test.each([
  [["kubelet\tv1.33.4"], "has the kubelet 1.33.4"],
  [["node\tReady\tby a step"], "cordoned by a step"],
  [["last-step\tnode\tstopped\t1\tjoin\t"], 'node stopped at "join". See `bulkhead logs a`'],
  [["etcd\t3.6.5\t1\t1\tlearner\t"], "no vote"],
  [["etcd\t3.6.5\t1\t1\tleader\t", "etcd-members\ta\tgone"], "further member, gone"],
  [["double-roots\t2"], "rotation"],
  [["unfinished\t1\tencryption"], "encryption is unfinished"],
])("%j is half done", (facts, words) => {
  expect(halfDone([node("a", ...facts)], "1.34.3")).toEqual([expect.stringContaining(words)]);
});

test("a cordon of the user's is not", () => {
  expect(shown([node("a", "node\tReady\tby hand")])).toMatch(/Ready, cordoned[^]*Nothing is half done/);
});

test("500 nodes fit a screen, with their earliest certificate", () => {
  const nodes = Array.from({ length: 500 }, (_, index) =>
    node(`w${index}`, `first-expiry\t${index === 300 ? 2030 : 2031}-01-02 03:04:05Z`, "node\tnot joined"),
  );
  expect(shown(nodes).split("\n").length).toBeLessThan(24);
  expect(shown(nodes)).toMatch(/and 496 more.*2030-01-02/);
});

test("the newest backup of any control plane is shown, and what a host prints cannot steer the terminal", () => {
  const nodes = [
    node("a", "last-backup\t2030-01-01T00:00:00Z\t\u001b[2J"),
    node("b", "last-backup\t2030-01-02T03:04:00Z\t"),
  ];
  expect(shown(nodes, { backupSchedule: "daily" })).toContain(
    "at 2030-01-02 03:04 UTC.\n  a: its last attempt failed: ?[2J",
  );
});

test("the records tell an `up` that finished from one that did not", () => {
  const [one, two] = [[{ name: "a" }], [{ name: "a" }, { name: "b" }]];
  const told = (asked, done?) =>
    unfinishedRequests([
      { urn: "c-ledger", outputs: { declared: asked } },
      { urn: "c-completed", outputs: { declared: done } },
    ]);
  expect(told({ nodes: one }, { nodes: one, goal: "x" })).toEqual([]);
  expect(told({ nodes: one })).toEqual(["No `up` has finished yet."]);
  expect(told({ nodes: one }, { nodes: two })).toEqual(["The last `up` has not finished.", "b is to leave."]);
});
