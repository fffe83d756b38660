import { analyse } from "../../../cli/blast-radius/analyse";
import { toMermaid } from "../../../cli/blast-radius/mermaid";
import { formatReport } from "../../../cli/blast-radius/table";
import { Fixture, rule } from "./blast-fixtures";

const shared = analyse(new Fixture().workload("daemonsets", "kube-system/boss").objects);

test("the table has a row for each node, and one for a chain that nodes share", () => {
  const text = formatReport(shared, { names: false });
  expect(text).toMatch(/w1 .* worker .* all .* all .* 1 .* the whole cluster/);
  expect(text.match(/To the whole cluster \(cluster-admin, not confirmed\)/g)).toHaveLength(1);
  expect(text).toMatch(/w1, w2 .* Change ClusterRoleBinding role0/);
  expect(text).toContain("Of 2 workers, 2 can reach the whole cluster, 0 other nodes, and 0 other workloads.");
});

test("of many chains it shows the worst, and counts the rest", () => {
  const fixture = new Fixture().grant("shop/till", "*", rule("get", "nodes/proxy"));
  for (let n = 0; n < 120; n++) fixture.grant("app/web", "*", rule("list", "pods"));
  const text = formatReport(analyse(fixture.objects), { names: false });
  expect(text).toContain("To the whole cluster (nodes-proxy");
  expect(text).toContain("21 more chains");
});

test("one node's Secrets are listed by name", () => {
  expect(formatReport(analyse(new Fixture().objects, "w1"), { names: true })).toContain(
    "Secrets of its pods:\n  app/own\nFurther Secrets: none",
  );
});

test("the graph has a box for each thing, and dots for a path that waits", () => {
  const graph = toMermaid(shared);
  expect(graph).toContain('["root on w1, w2"]');
  expect(graph.match(/the whole cluster/g)).toHaveLength(1);
  expect(graph).not.toContain("-.->");
  expect(toMermaid(analyse(new Fixture().workload("deployments", "kube-system/boss").objects))).toContain("-.->");
});

describe("text from the cluster stays text", () => {
  const hostile = 'x"] --> evil["<img src=x>`%%{init}%%|@\u001b[2J\u202e\nclick n0 href';
  const fixture = new Fixture().grant("app/web", "*", rule("impersonate", "users", "", hostile));
  const report = analyse(fixture.objects, "w1");

  test("in the graph", () => {
    const text = '"(?:[A-Za-z0-9 ,./-]|#\\d+;)*"';
    const [head, ...lines] = toMermaid(report).split("\n");
    expect([head, lines.join()]).toEqual(["flowchart LR", expect.stringContaining("evil")]);
    for (const line of lines) expect(line).toMatch(new RegExp(`^  n\\d+(\\[${text}\\]| -->\\|${text}\\| n\\d+)$`));
  });

  test("in the table", () => {
    const text = formatReport(report, { names: true });
    expect(text).toContain("evil");
    for (const code of ["\u001b", "\u202e"]) expect(text).not.toContain(code);
  });
});
