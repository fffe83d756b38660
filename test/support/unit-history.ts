// Reads from hosts' journals when systemd's units ran. Lab hosts share one clock.

export interface Span {
  from: number;
  to: number;
}

/** Each run of a unit that began after `since`, in milliseconds, from systemd's first word of it to its last. */
export async function runsOf(cluster, host, unit, since: number): Promise<Span[]> {
  const journal = await cluster.on(host, `journalctl --sync; journalctl -o json _PID=1 UNIT=${unit}.service`);
  const runs = new Map<string, Span>();
  for (const line of journal.split("\n").filter(Boolean)) {
    const { INVOCATION_ID: id, __REALTIME_TIMESTAMP: microseconds } = JSON.parse(line);
    const time = microseconds / 1000;
    if (id) runs.set(id, { from: runs.get(id)?.from ?? time, to: time });
  }
  return [...runs.values()].filter(({ from }) => from > since);
}

/** The steps on a host during which a unit was started. */
export async function stepsThatStarted(cluster, host, unit, since: number): Promise<Span[]> {
  const starts = await runsOf(cluster, host, unit, since);
  const steps = await runsOf(cluster, host, "bulkhead-step", since);
  return steps.filter((step) => starts.some(({ from }) => step.from <= from && from <= step.to));
}

export function mostAtOnce(spans: Span[]): number {
  return Math.max(...spans.map(({ from }) => spans.filter((span) => span.from <= from && from <= span.to).length));
}
