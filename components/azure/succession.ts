import * as pulumi from "@pulumi/pulumi";
import type { ClusterNodeArgs } from "../cluster/args";
import { Action } from "./action";
import type { Machine } from "./plan/ledger";
import { loginOf } from "./provider-login";
import { type Scope, vmIdOf } from "./scope";

/**
 * Replaces workers `maxUnavailable` at a time: a new VM joins, the old one is drained and deleted, and only then is the
 * next one built. Pulumi would delete the old ones last, so a pool would need twice its quota.
 */
export class Succession {
  private readonly due: string[];
  private readonly releases = new Map<string, pulumi.Resource[]>();

  constructor(
    private readonly scope: Scope,
    machines: Machine[],
    finished: string[],
  ) {
    this.due = machines
      .filter(({ name, succeeds, lost }) => succeeds && !lost && !finished.includes(name))
      .map(({ name }) => name);
  }

  /** What a machine's VM waits for. The cluster has declared every drain by the time that this is asked. */
  async before({ name }: Machine): Promise<pulumi.Resource[]> {
    await Promise.resolve();
    return this.releases.get(this.due[this.due.indexOf(name) - this.scope.cluster.maxUnavailable] ?? "") ?? [];
  }

  takeover({ name, succeeds }: Machine, vm: pulumi.Resource): ClusterNodeArgs["takeover"] {
    if (!succeeds) return undefined;
    const { parent } = this.scope;
    const release = (old: string, dependsOn: pulumi.Resource): pulumi.Resource => {
      const target = { vmId: vmIdOf(this.scope, old), login: loginOf(vm) };
      return new Action("MachineRelease", `${this.scope.name}-${old}-release`, target, [old], { parent, dependsOn });
    };
    return {
      from: succeeds,
      isDue: this.due.includes(name),
      afterDrain: (drain) =>
        void this.releases.set(
          name,
          succeeds.map((old) => release(old, drain)),
        ),
    };
  }
}
