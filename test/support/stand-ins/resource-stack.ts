import path from "node:path";
import { LabStack } from "../../../lab/pulumi";

// With BULKHEAD_STAND_INS=0 the same tests run on whichever official providers are installed.
process.env.BULKHEAD_STAND_INS ??= "1";
delete process.env.SSH_AUTH_SOCK;

export type Resources = Record<string, { type: string; args: object; options?: object }>;

export const program = (name: string) => path.join(__dirname, "..", "programs", name);

/** A throwaway stack whose program is a list of resources, under the real engine. */
export class ResourceStack {
  private constructor(readonly stack: LabStack) {}

  static async open(name: string) {
    return new ResourceStack(await LabStack.open(`${name}-${process.pid}`, { program: program("resources.cjs") }));
  }

  async run(resources: Resources, args: string[], env?: Record<string, string>) {
    this.stack.setConfig({ resources: Object.entries(resources) });
    return this.stack.run(args, { env });
  }

  async up(resources: Resources, env?: Record<string, string>) {
    const { exitCode, all } = await this.run(resources, ["up", "--yes", "--skip-preview"], env);
    if (exitCode !== 0) throw new Error(all);
    return all!;
  }

  /** The errors of an `up` that goes on after them, by resource name. */
  async errors(resources: Resources): Promise<Record<string, string>> {
    const { stdout } = await this.run(resources, ["up", "--yes", "--skip-preview", "--continue-on-error", "--json"]);
    const errors: Record<string, string> = {};
    for (const line of stdout.split("\n").filter((text) => text.startsWith("{"))) {
      const { severity, urn = "", message } = JSON.parse(line).diagnosticEvent ?? {};
      if (severity === "error") errors[nameOf(urn)] = (errors[nameOf(urn)] ?? "") + message;
    }
    return errors;
  }

  /** What a preview would do to each resource that it changes, and the inputs that it would send. */
  async plan(resources: Resources) {
    const { exitCode, stdout, all } = await this.run(resources, ["preview", "--json", "--show-replacement-steps"]);
    if (exitCode !== 0) throw new Error(all);
    const steps: any[] = JSON.parse(stdout).steps.filter((step: any) => nameOf(step.urn) in resources);
    const operations: Record<string, string> = {};
    for (const { urn, op } of steps.filter((step) => step.op !== "same" && step.op !== "replace")) {
      operations[nameOf(urn)] = [operations[nameOf(urn)], op].filter(Boolean).join(" ");
    }
    return { operations, inputs: Object.fromEntries(steps.map((step) => [nameOf(step.urn), step.newState?.inputs])) };
  }

  /** Each resource's outputs, with secrets revealed. */
  async state(): Promise<Record<string, any>> {
    const { stdout } = await this.stack.run(["stack", "export", "--show-secrets"]);
    const { deployment } = JSON.parse(stdout, (_, value) => (value?.plaintext ? JSON.parse(value.plaintext) : value));
    return Object.fromEntries((deployment.resources ?? []).map((found: any) => [nameOf(found.urn), found.outputs]));
  }

  async stateAsStored() {
    return (await this.stack.run(["stack", "export"])).stdout;
  }
}

function nameOf(urn: string) {
  return urn.split("::").at(-1)!;
}
