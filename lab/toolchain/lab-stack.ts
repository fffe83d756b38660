import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { bulkheadFile, stateDir } from "../paths";
import { withAbsolutePaths } from "./arguments";
import { replaceFile } from "./files";
import { labEnv, pulumiToolchain, type Toolchain } from "./index";
import { passphraseFile, backendDir } from "./paths";
import { passphraseEncrypter, stackConfig } from "./stack-config";

export interface RunOptions {
  env?: Record<string, string | undefined>;
  /** Gives Pulumi the terminal instead of capturing its output. */
  inherit?: boolean;
}

const project = "bulkhead";

/** Deletes the state of a stack of any project from the lab's backend, with the copies that `stack rm` would leave. */
export function forgetStack(projectName: string, name: string): void {
  const file = path.join(backendDir, ".pulumi", "stacks", projectName, `${name}.json`);
  for (const suffix of ["", ".attrs", ".bak", ".bak.attrs"]) fs.rmSync(file + suffix, { force: true });
}

/** A stack on the lab's backend, with a project folder of its own at .bulkhead/NAME. */
export class LabStack {
  readonly dir: string;
  readonly env: Record<string, string>;
  private readonly command: string;
  private readonly settingsFile: string;
  private readonly stateFile: string;
  /** Pulumi keeps the selected stack in its home, and each choice of tools has another home. */
  private readonly selectedMark: string;

  private constructor(
    readonly name: string,
    toolchain: Toolchain,
  ) {
    this.dir = path.join(stateDir, name);
    this.env = toolchain.env;
    this.command = toolchain.command;
    this.settingsFile = path.join(this.dir, `Pulumi.${name}.yaml`);
    this.stateFile = path.join(backendDir, ".pulumi", "stacks", project, `${name}.json`);
    this.selectedMark = path.join(toolchain.env.PULUMI_HOME!, "selected", name);
  }

  static exists(name: string): boolean {
    return fs.existsSync(path.join(stateDir, name, "Pulumi.yaml"));
  }

  /** Creates the stack if need be. Without `program`, a stack keeps the one it has and a new one gets Bulkhead's. */
  static async open(name = "lab", options: { program?: string } = {}): Promise<LabStack> {
    if (!/^\w[\w.-]*$/.test(name)) throw new Error(`A stack cannot be named ${JSON.stringify(name)}.`);
    const stack = new LabStack(name, await pulumiToolchain());
    if (options.program !== undefined || !LabStack.exists(name)) {
      stack.setProgram(options.program ?? bulkheadFile("dist/stacks/index.js"));
    }
    await stack.select();
    return stack;
  }

  /** Replaces all config. Keys without a namespace are the project's. */
  setConfig(plain: object, secretPaths: string[] = []): void {
    const settings = YAML.parse(fs.readFileSync(this.settingsFile, "utf8")) as { encryptionsalt: string };
    const encrypt = passphraseEncrypter(fs.readFileSync(passphraseFile, "utf8").trim(), settings.encryptionsalt);
    const config = stackConfig(plain, secretPaths, encrypt);
    // Pulumi reads YAML 1.1, in which more words need quotes.
    replaceFile(this.settingsFile, YAML.stringify({ ...settings, config }, { version: "1.1", lineWidth: 0 }), 0o600);
  }

  /** Never rejects. Paths given to options such as --policy-pack are relative to the caller's directory. */
  run(args: string[], { env, inherit = false }: RunOptions = {}): execa.ExecaChildProcess {
    return execa(this.command, withAbsolutePaths(args, process.cwd()), {
      cwd: this.dir,
      env: { ...labEnv(this), ...env },
      stdio: inherit ? "inherit" : ["ignore", "pipe", "pipe"],
      all: !inherit,
      maxBuffer: Infinity,
      reject: false,
    });
  }

  /** With secrets revealed. */
  async outputs<Outputs = Record<string, unknown>>(): Promise<Outputs> {
    return JSON.parse(await this.mustRun(["stack", "output", "--json", "--show-secrets"])) as Outputs;
  }

  /** Forgets the stack without destroying its resources. */
  async remove(): Promise<void> {
    const locks = path.join(backendDir, ".pulumi", "locks", "organization", project, this.name);
    fs.rmSync(locks, { recursive: true, force: true });
    if (fs.existsSync(this.stateFile)) await this.mustRun(["stack", "rm", "--yes", "--force", this.name]);
    forgetStack(project, this.name);
    const inFolder = ["Pulumi.yaml", "kubeconfig"].map((file) => path.join(this.dir, file));
    for (const file of [...inFolder, this.settingsFile, this.selectedMark]) fs.rmSync(file, { force: true });
    if (fs.existsSync(this.dir) && fs.readdirSync(this.dir).length === 0) fs.rmdirSync(this.dir);
  }

  private setProgram(program: string): void {
    const runtime = { name: "nodejs", options: { typescript: false } };
    const main = path.relative(this.dir, program);
    replaceFile(path.join(this.dir, "Pulumi.yaml"), YAML.stringify({ name: project, runtime, main }));
  }

  private async select(): Promise<void> {
    if ([this.stateFile, this.settingsFile, this.selectedMark].every((file) => fs.existsSync(file))) return;
    await this.mustRun(["stack", fs.existsSync(this.stateFile) ? "select" : "init", this.name]);
    if (!fs.existsSync(this.settingsFile)) this.restoreSettings();
    replaceFile(this.selectedMark, "");
  }

  /** The stack's folder was deleted but its state was not. The state's secrets still need the old salt. */
  private restoreSettings(): void {
    const state = JSON.parse(fs.readFileSync(this.stateFile, "utf8")) as {
      checkpoint: { latest?: { secrets_providers?: { state?: { salt: string } } } };
    };
    const encryptionsalt = state.checkpoint.latest?.secrets_providers?.state?.salt;
    if (!encryptionsalt) throw new Error(`${this.settingsFile} is gone. Delete ${this.stateFile} too, to start anew.`);
    replaceFile(this.settingsFile, YAML.stringify({ encryptionsalt }), 0o600);
  }

  private async mustRun(args: string[]): Promise<string> {
    const { failed, stdout, stderr } = await this.run(args);
    if (failed) throw new Error(`pulumi ${args.join(" ")} failed on stack ${this.name}: ${stderr}`);
    return stdout;
  }
}
