import type * as compute from "@pulumi/azure-native/compute";
import * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import { withoutBundle } from "../hosts/bundle";
import type { Host, Step, StepResource } from "../hosts/host";
import { encodePayload } from "../hosts/payload";
import type { HostAccess, SshLogin } from "../plan/inventory";
import { ConfigError } from "../plan/problems";
import { valueOf } from "../value-of";
import { Action } from "./action";
import { skippedStep } from "./lost-host";
import type { AzureAccess } from "./plan/access";
import { loginOf } from "./provider-login";
import { vmWithId } from "./remote/client";
import { removeLeftovers } from "./remote/leftovers";
import type { LoginSettings } from "./remote/login";
import { isDown } from "./remote/machine";

/** Linux takes 128 KiB in one environment variable, and Azure states no limit. */
const MAX_PAYLOAD_BYTES = 120 * 1024;
/** The agent needs time to report that a step succeeded before that step's reboot stops it. */
const REBOOT_DELAY_SECONDS = 45;
const someAtOnce = pLimit(20);

export interface AzureHostArgs {
  vm: compute.VirtualMachine;
  /** @deprecated It is read from the VM. */
  resourceGroupName?: pulumi.Input<string>;
  /** @deprecated It is read from the VM. */
  location?: pulumi.Input<string>;
  /** The VM's static private address. */
  address: pulumi.Input<string>;
  /** A storage account with a container named `transfer`, for backups and restores. */
  transferAccountId: pulumi.Input<string>;
  /** `vm.id`, for a VM that is built only partway through the cluster's `up`. */
  vmId?: pulumi.Input<string>;
}

function payloadOf(name: string, settings: Record<string, string> = {}, files: Record<string, string> = {}): string {
  const delay = "REBOOT" in settings && { REBOOT_DELAY: String(REBOOT_DELAY_SECONDS) };
  const payload = encodePayload({ ...settings, ...delay }, files);
  if (payload.length <= MAX_PAYLOAD_BYTES) return payload;
  const message = `Carries ${payload.length} bytes, and a Run Command takes ${MAX_PAYLOAD_BYTES}. Shorten its settings or keys.`;
  throw new ConfigError([{ key: name, message }]);
}

/** Runs each step as a managed Run Command that is deleted when it ends, so it needs no key and no open port. */
export class AzureHost implements Host {
  readonly address: pulumi.Output<string>;
  readonly access: pulumi.Output<HostAccess>;
  readonly logins = pulumi.output<SshLogin[]>([]);
  readonly skip = skippedStep;
  readonly #vm: compute.VirtualMachine;
  readonly #vmId: pulumi.Output<string>;
  readonly #login: pulumi.Output<LoginSettings>;
  #swept?: pulumi.Output<string>;
  #lastStep?: pulumi.Resource;

  constructor({ vm, vmId = vm.id, address, transferAccountId }: AzureHostArgs) {
    this.#vm = vm;
    this.#vmId = pulumi.output(vmId);
    this.#login = loginOf(vm);
    this.address = pulumi.output(address);
    const access: pulumi.Output<AzureAccess> = pulumi.output({ kind: "azure" as const, vmId, transferAccountId });
    this.access = pulumi.output<HostAccess>(access);
  }

  run(name: string, step: Step, opts: pulumi.CustomResourceOptions = {}): StepResource {
    const { id, script, deadlineSeconds, bundle } = step;
    const stdin = pulumi
      .secret([step.settings, step.files] as const)
      .apply(([settings, files]) => payloadOf(name, settings, bundle === "installs" ? withoutBundle(files) : files));
    // A command that starts before a reboot is cut off and never resumed, while one sent during it is delivered after.
    const pauseSeconds = step.afterReboot ? 2 * REBOOT_DELAY_SECONDS : 0;
    const vmId = (this.#swept ??= this.#vm.id.apply((known) => this.sweep(known)));
    const resource = new Action(
      "RunCommand",
      name,
      { vmId, login: this.#login, script, deadlineSeconds, bundle, stdin, pauseSeconds },
      // Azure's `vmId` tells a VM from an earlier one of the same name.
      step.once ? [id] : [id, script, stdin, this.#vm.vmId],
      // A VM may refuse two commands at once.
      pulumi.mergeOptions(opts, { protect: false, dependsOn: this.#lastStep }),
    );
    this.#lastStep = resource;
    return resource;
  }

  async answers(): Promise<boolean> {
    const [id, login] = await Promise.all([valueOf(this.#vmId), valueOf(this.#login)]);
    // The step will say what is wrong with the login.
    return (
      !id ||
      !(await vmWithId(id, login)
        .then(isDown)
        .catch(() => false))
    );
  }

  /** Not left to the next step, since the edit whose `up` was killed may have been taken back. */
  private async sweep(id: string): Promise<string> {
    if (pulumi.runtime.isDryRun()) return id;
    try {
      const vm = await vmWithId(id, await valueOf(this.#login));
      await someAtOnce(removeLeftovers, vm, { ofSteps: true });
    } catch (error) {
      await pulumi.log.warn(`Run Commands of an earlier \`up\` may remain: ${(error as Error).message}`, this.#vm);
    }
    return id;
  }
}
