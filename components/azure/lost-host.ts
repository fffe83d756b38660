import * as pulumi from "@pulumi/pulumi";
import type { HostAccess, SshLogin } from "../plan/inventory";
import type { Host } from "../hosts/host";

/** Stands where a step of a lost VM did. That step is deleted, which contacts nothing. */
export const skippedStep: Host["run"] = (name, _step, { parent, dependsOn } = {}) =>
  new pulumi.ComponentResource("bulkhead:azure:SkippedStep", name, {}, { parent, dependsOn });

/** A VM that the same `up` deletes. */
export class LostHost implements Host {
  readonly address: pulumi.Output<string>;
  readonly access = pulumi.output<HostAccess>({ kind: "azure", vmId: "", transferAccountId: "" });
  readonly logins = pulumi.output<SshLogin[]>([]);
  readonly run = skippedStep;

  constructor(address: string) {
    this.address = pulumi.output(address);
  }
}
