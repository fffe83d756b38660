import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { bulkheadFile } from "../paths";
import { replaceFile } from "../toolchain/files";
import type { Place } from "./places";

const name = "azure-trial";

interface StackFile {
  config: Record<string, unknown> & {
    "bulkhead:azure": { location: string; api: object; pools: Record<string, object> };
  };
}

const read = (file: string): StackFile => YAML.parse(fs.readFileSync(file, "utf8")) as StackFile;

/** The Azure example, as a stack of its own. */
export class TrialStack {
  readonly kubeconfig: string;

  private constructor(
    private readonly place: Place,
    private readonly interrupted: AbortSignal,
  ) {
    this.kubeconfig = path.join(place.folder, "kubeconfig");
  }

  static async open(place: Place, interrupted: AbortSignal): Promise<TrialStack> {
    const main = path.relative(place.folder, bulkheadFile("dist/stacks/index.js"));
    const project = { name: "bulkhead", runtime: { name: "nodejs", options: { typescript: false } }, main };
    replaceFile(path.join(place.folder, "Pulumi.yaml"), YAML.stringify(project));
    const stack = new TrialStack(place, interrupted);
    await stack.pulumi("stack", "select", "--create");
    return stack;
  }

  async build({ location, size }: { location?: string; size?: string }): Promise<void> {
    const { from, settings, folder } = this.place;
    const { config } = read(bulkheadFile("stacks/Pulumi.azure.yaml"));
    const azure = Object.assign(config["bulkhead:azure"], { cloudProvider: true }, location && { location });
    Object.assign(azure.api, { allowedRanges: [from] });
    for (const pool of Object.values(azure.pools)) Object.assign(pool, size && { size });
    for (const [key, value] of Object.entries({ ...settings, protect: false })) config[`bulkhead:${key}`] = value;
    const file = path.join(folder, `Pulumi.${name}.yaml`);
    replaceFile(file, YAML.stringify({ ...read(file), config }, { version: "1.1" }));

    await this.pulumi("up", "--yes", "--policy-pack", bulkheadFile("policy"));
    const args = ["stack", "output", "kubeconfig", "--show-secrets", "--stack", name];
    replaceFile(this.kubeconfig, (await execa(this.place.pulumi, args, this.options)).stdout, 0o600);
  }

  async expectNoChange(): Promise<void> {
    await this.pulumi("refresh", "--yes", "--skip-preview");
    await this.pulumi("preview", "--diff", "--expect-no-changes");
  }

  bulkhead(...args: string[]): Promise<void> {
    const command = [bulkheadFile("dist/cli/main.js"), ...args, "--stack", name, "--cwd", this.place.folder];
    return this.show(`bulkhead ${args[0]}`, process.execPath, command);
  }

  async destroy(): Promise<void> {
    try {
      // An `up` that was killed has left its lock.
      await execa(this.place.pulumi, ["cancel", "--yes", "--stack", name], { ...this.options, reject: false });
      await this.pulumi("destroy", "--yes", "--skip-preview", "--remove");
    } catch (error) {
      const remedy = "Run this again with --destroy, or delete the resource group named above.";
      throw new Error(`${(error as Error).message} WHAT IS LEFT STILL BILLS. ${remedy}`);
    }
    fs.rmSync(this.place.folder, { recursive: true });
  }

  private get options(): execa.Options {
    return { cwd: this.place.folder, env: this.place.env };
  }

  private pulumi(...args: string[]): Promise<void> {
    return this.show(`pulumi ${args[0]}`, this.place.pulumi, [...args, "--stack", name, "--non-interactive"]);
  }

  private async show(title: string, program: string, args: string[]): Promise<void> {
    const child = execa(program, args, { ...this.options, stdio: ["ignore", "inherit", "inherit"], reject: false });
    // A Ctrl-C reaches the child from the terminal, and a second would make Pulumi forget what it has begun.
    const stop = (): void => void (this.interrupted.reason.cause === "SIGINT" || child.kill("SIGINT"));
    this.interrupted.addEventListener("abort", stop);
    const { failed } = await child;
    this.interrupted.removeEventListener("abort", stop);
    if (failed) throw new Error(`\`${title}\` failed.`);
  }
}
