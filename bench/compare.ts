// What the timings of two sides come to. No clock and no host is involved.

export interface Build {
  /** Until every node is Ready and runs kube-proxy. */
  seconds: number;
  nodesReadySeconds: number;
  /** The longest time in which no worker registered and no node or kube-proxy became Ready. */
  longestPauseSeconds: number;
  /** Of the control plane's containers. */
  restarts: number;
}

export type Figure = { value: number } & Record<string, number | number[] | string[]>;

const WIDEST_SPREAD = 1.3;
const LONGEST_PAUSE_SECONDS = 30;

export const ratio = (a: number, b: number): number => Math.round((a / b) * 100) / 100;

/** Of an even number, the lower of the middle two, so that one stalled run of two does not count. */
export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1]!;

export const spread = (values: number[]): [number, number] => [Math.min(...values), Math.max(...values)];

export function spreadDoubts(side: string, seconds: number[]): string[] {
  const [least, most] = spread(seconds);
  return most > least * WIDEST_SPREAD ? [`${side} took from ${least} s to ${most} s.`] : [];
}

function doubtsOf(side: string, builds: Build[]): string[] {
  const counted = median(builds.map(({ seconds }) => seconds));
  const { longestPauseSeconds: pause, restarts } = builds.find(({ seconds }) => seconds === counted)!;
  return [
    ...spreadDoubts(
      side,
      builds.map(({ seconds }) => seconds),
    ),
    ...(pause > LONGEST_PAUSE_SECONDS ? [`${side} stalled: no node came on for ${pause} s.`] : []),
    ...(restarts > 0 ? [`${side} lost time to ${restarts} restart(s) in its control plane.`] : []),
  ];
}

export function compare(bulkhead: Build[], bare: Build[]): Figure {
  const each = (field: keyof Build): [number[], number[]] => [
    bulkhead.map((build) => build[field]),
    bare.map((build) => build[field]),
  ];
  const [ours, theirs] = each("seconds");
  const [oursReady, theirsReady] = each("nodesReadySeconds");
  const value = ratio(median(ours), median(theirs));
  return {
    value,
    bulkheadSeconds: median(ours),
    bareSeconds: median(theirs),
    withProxy: value,
    bulkheadWithProxySeconds: median(ours),
    bareWithProxySeconds: median(theirs),
    withoutProxy: ratio(median(oursReady), median(theirsReady)),
    bulkheadSpread: spread(ours),
    bareSpread: spread(theirs),
    doubts: [...doubtsOf("Bulkhead", bulkhead), ...doubtsOf("Bare kubeadm", bare)],
  };
}
