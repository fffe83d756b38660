import * as pulumi from "@pulumi/pulumi";
import { valueOf } from "../value-of";

/**
 * A component keeps its old outputs until new ones are registered, so this is the one kind of record that can be read
 * before the steps and written after them.
 */
export class Remembered<Kept extends pulumi.Inputs> extends pulumi.ComponentResource {
  /** What the last `up` that got to `keep` kept. */
  readonly last: Promise<Partial<Kept>>;

  constructor(type: string, name: string, opts: pulumi.ComponentResourceOptions) {
    super(type, name, {}, opts);
    this.last = valueOf(this.urn)
      .then((urn) => pulumi.runtime.invoke("pulumi:pulumi:getResource", { urn }))
      .then((resource: { state?: Kept }) => resource.state ?? {});
  }

  keep(outputs: Kept): void {
    super.registerOutputs(outputs);
  }

  /** The SDK calls this as soon as the component is made, which would empty the outputs. */
  protected override registerOutputs(): void {}
}
