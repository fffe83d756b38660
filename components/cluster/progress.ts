import * as pulumi from "@pulumi/pulumi";
import type { WorkerMark } from "../plan/order";
import { valueOf } from "../value-of";

/** By name and incarnation. */
export type Marks = Record<string, WorkerMark & { neighbour: string }>;

/**
 * How the last `up` that finished left each worker. A component keeps its old outputs until new ones are registered, so
 * this is the one record that can be read before the steps and written after them. It decides only their order, and
 * without it every worker that might be disturbed is queued.
 */
export class Progress extends pulumi.ComponentResource {
  readonly finished: Promise<Marks>;

  constructor(name: string, opts: pulumi.ComponentResourceOptions) {
    super("bulkhead:index:Progress", name, {}, opts);
    this.finished = valueOf(this.urn)
      .then((urn) => pulumi.runtime.invoke("pulumi:pulumi:getResource", { urn }))
      .then((resource: { state?: { workers?: Marks } }) => resource.state?.workers ?? {});
  }

  finish(workers: Marks): void {
    super.registerOutputs({ workers });
  }

  /** The SDK calls this as soon as the component is made, which would empty the outputs. */
  protected override registerOutputs(): void {}
}
