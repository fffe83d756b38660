import * as pulumi from "@pulumi/pulumi";
import type { WorkerMark } from "../plan/order";
import { valueOf } from "../value-of";

/** By name and incarnation. */
export type Marks = Record<string, WorkerMark & { neighbour: string }>;

export interface KeyHistory {
  oldest: number;
  latest: number;
  /** When all Secrets had been rewritten under each key, in RFC 3339. */
  since: Record<string, string>;
}

/**
 * How the last `up` that finished left each worker and the encryption keys. A component keeps its old outputs until new ones are registered, so
 * this is the one record that can be read before the steps and written after them. It decides only their order and
 * a warning, and without it every worker that might be disturbed is queued.
 */
export class Progress extends pulumi.ComponentResource {
  readonly finished: Promise<Marks>;
  readonly keys: Promise<KeyHistory | undefined>;

  constructor(name: string, opts: pulumi.ComponentResourceOptions) {
    super("bulkhead:index:Progress", name, {}, opts);
    const state = valueOf(this.urn)
      .then((urn) => pulumi.runtime.invoke("pulumi:pulumi:getResource", { urn }))
      .then((resource: { state?: { workers?: Marks; keys?: KeyHistory } }) => resource.state);
    this.finished = state.then((known) => known?.workers ?? {});
    this.keys = state.then((known) => known?.keys);
  }

  finish(workers: Marks, keys: KeyHistory): void {
    super.registerOutputs({ workers, keys });
  }

  /** The SDK calls this as soon as the component is made, which would empty the outputs. */
  protected override registerOutputs(): void {}
}
