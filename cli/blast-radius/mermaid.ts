import { sampleOf } from "../verify/facts";
import { CLUSTER, describe } from "./assets";
import { groupBy } from "./collections";
import type { BlastReport, NodeReport } from "./report";
import { chainOf, printable, titleOf } from "./text";

/** Anything that Mermaid, Markdown or HTML could act on goes as a character's number. */
const quoted = (text: string): string =>
  `"${printable(text).replace(/[^A-Za-z0-9 ,./-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;

/** A control plane's box is the one that paths lead through. */
const likeness = (node: NodeReport): string =>
  node.controlPlane ? `root:${titleOf(node)}` : JSON.stringify(node.paths.map(chainOf));

/** A flowchart of every path. Nodes with the same paths share a box, and a dotted path needs a wait. */
export function toMermaid({ nodes }: BlastReport): string {
  const ids = new Map<string, string>();
  const lines = new Set<string>();
  function box(key: string, label: string): string {
    if (!ids.has(key)) ids.set(key, `n${ids.size}`);
    lines.add(`${ids.get(key)}[${quoted(label)}]`);
    return ids.get(key)!;
  }

  const arrows = new Map<string, boolean>();
  function arrow(from: string, how: string, to: string, waits: boolean): void {
    const key = `${from} @|${quoted(how)}| ${to}`;
    arrows.set(key, waits && (arrows.get(key) ?? true));
  }

  for (const [key, alike] of groupBy(nodes, likeness)) {
    const { controlPlane, paths } = alike[0]!;
    const start = box(key, `root on ${sampleOf(alike.map(titleOf)).text}`);
    if (controlPlane) arrow(start, "holds the CA's key", box(CLUSTER, describe(CLUSTER)), false);
    for (const { steps, waits } of paths) {
      let from = start;
      for (const { how, asset, gains } of steps) {
        const to = box(asset, gains);
        arrow(from, how, to, waits);
        from = to;
      }
    }
  }
  const drawn = [...arrows].map(([key, waits]) => key.replace("@", waits ? "-.->" : "-->"));
  return ["flowchart LR", ...[...lines, ...drawn].map((line) => `  ${line}`)].join("\n");
}
