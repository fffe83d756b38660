import type { Asset, Review } from "./assets";
import { isControlPlane } from "./cluster";
import { memoize } from "./collections";
import { Graph } from "./graph";
import { holdingsOf } from "./holdings";
import type { ClusterObjects } from "./objects";
import { liveOrigin, lostOrigin } from "./origins";
import { type Origin, PathFinder } from "./paths";
import type { BlastReport, NodeReport, Path } from "./report";
import { Verdicts } from "./verdicts";

/** Answers each question, in order. */
export type Reviewer = (reviews: Review[]) => Promise<boolean[]>;

/** Each refusal may bring another way to light, with questions of its own. */
const MOST_ROUNDS = 5;

const unrefused = (graph: Graph, verdicts: Verdicts): Origin["edgesFrom"] =>
  memoize((asset: Asset) => graph.edgesFrom(asset).filter((edge) => !verdicts.isRefused(edge)));

function report(graph: Graph, verdicts: Verdicts, only: string | undefined): BlastReport {
  const { cluster } = graph;
  const edgesFrom = unrefused(graph, verdicts);
  const finder = new PathFinder(edgesFrom, verdicts);

  function nodeReport(origin: Origin, controlPlane: boolean, lostAt?: string): NodeReport {
    // A control plane holds the CA's key, and needs no path.
    const paths = controlPlane ? [] : finder.pathsOf(origin);
    const hasCluster = controlPlane || paths.some(({ leadsTo, waits }) => leadsTo === "cluster" && !waits);
    const leadsTo = controlPlane ? "cluster" : (paths[0]?.leadsTo ?? "itself");
    const holdings = holdingsOf(origin, hasCluster, cluster, verdicts);
    return { name: origin.name, controlPlane, lostAt, leadsTo, ...holdings, paths };
  }

  const chosen = <T>(nodes: Map<string, T>): [string, T][] =>
    [...nodes].filter(([name]) => name === (only ?? name)).sort(([a], [b]) => a.localeCompare(b, "en"));
  const nodes = [
    ...chosen(cluster.nodes).map(([name, node]) =>
      nodeReport(liveOrigin(name, graph, edgesFrom), isControlPlane(node)),
    ),
    ...chosen(cluster.lostNodes).map(([, lost]) =>
      nodeReport(lostOrigin(lost, edgesFrom), lost.controlPlane, lost.lostAt),
    ),
  ];
  return { nodes, reviews: verdicts.tally };
}

function workersPaths(graph: Graph, verdicts: Verdicts): Map<string, Path[]> {
  const edgesFrom = unrefused(graph, verdicts);
  const finder = new PathFinder(edgesFrom, verdicts, "cluster");
  const workers = [...graph.cluster.nodes].filter(([, node]) => !isControlPlane(node));
  return new Map(workers.map(([name]) => [name, finder.pathsOf(liveOrigin(name, graph, edgesFrom))]));
}

/** Gives whether all were allowed. */
async function settle(questions: Review[], ask: Reviewer, verdicts: Verdicts): Promise<boolean> {
  const answers = await ask(questions);
  questions.forEach((question, index) => verdicts.record(question, answers[index]!));
  return answers.every(Boolean);
}

/** Asks nothing in a round that has more than `most` questions. */
async function confirmed<T>(
  ask: Reviewer,
  work: (verdicts: Verdicts) => T,
  verdicts = new Verdicts(),
  most = Infinity,
): Promise<T> {
  for (let round = 0; ; round++) {
    const result = work(verdicts);
    const questions = verdicts.takeQuestions();
    if (questions.length === 0 || questions.length > most || round === MOST_ROUNDS) return result;
    await settle(questions, ask, verdicts);
  }
}

/** What root on each node, or on the one that is named, could reach. It asks nothing of the cluster. */
export const analyse = (objects: ClusterObjects, node?: string): BlastReport =>
  report(new Graph(objects), new Verdicts(), node);

/** The same, less every step that the API server would refuse. */
export function analyseAndConfirm(objects: ClusterObjects, ask: Reviewer, node?: string): Promise<BlastReport> {
  const graph = new Graph(objects);
  return confirmed(ask, (verdicts) => report(graph, verdicts, node));
}

/** Each worker's paths to the whole cluster, confirmed. It asks far less than a whole report does. */
export function pathsToCluster(objects: ClusterObjects, ask: Reviewer): Promise<Map<string, Path[]>> {
  const graph = new Graph(objects);
  return confirmed(ask, (verdicts) => workersPaths(graph, verdicts));
}

/** A whole report with every path to the cluster confirmed, and the rest too if it has at most `most` questions. */
export async function analyseWithin(objects: ClusterObjects, ask: Reviewer, most: number): Promise<BlastReport> {
  const [graph, verdicts] = [new Graph(objects), new Verdicts()];
  // Only a refusal can bring another way to light.
  for (let round = 0; round < MOST_ROUNDS; round++) {
    workersPaths(graph, verdicts);
    if (await settle(verdicts.takeQuestions(), ask, verdicts)) break;
  }
  return confirmed(ask, () => report(graph, verdicts, undefined), verdicts, most);
}
