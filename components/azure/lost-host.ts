import * as pulumi from "@pulumi/pulumi";
import type { HostAccess, SshLogin } from "../plan/inventory";
import type { Host, Step } from "../hosts/host";

/**
 * A VM that the same `up` deletes, and its Run Commands with it. Declaring them frozen would not do: Pulumi tries a
 * failed resource again whatever it is told to ignore.
 */
export class LostHost implements Host {
  readonly address: pulumi.Output<string>;
  readonly access = pulumi.output<HostAccess>({ kind: "azure", vmId: "", transferAccountId: "" });
  readonly logins = pulumi.output<SshLogin[]>([]);

  constructor(address: string) {
    this.address = pulumi.output(address);
  }

  run(name: string, _step: Step, { parent, dependsOn }: pulumi.CustomResourceOptions = {}): pulumi.Resource {
    return new pulumi.ComponentResource("bulkhead:azure:SkippedStep", name, {}, { parent, dependsOn });
  }
}
