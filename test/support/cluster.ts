import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { bootHosts, execOnHost, labUnavailableReason, removeHosts, type BootOptions } from "../../lab";
import { LabStack } from "../../lab/pulumi";
import { labNode, labSecretPaths, labStackConfig } from "../../lab/stack-config";
import { kubectlPath } from "../../lab/tools";

/** `describe`, where the lab can run. Elsewhere it skips with the reason, and in CI that is a failure. */
export function describeInLab(title, body) {
  const reason = labUnavailableReason();
  if (!reason) return describe(title, body);
  if (!process.env.CI) {
    console.warn(`Skipping "${title}": ${reason}`);
    return describe.skip(title, body);
  }
  test(title, () => {
    throw new Error(`CI must run the lab: ${reason}`);
  });
}

/** Retries until `check` stops throwing, and then gives its result. */
export async function eventually(check, seconds = 120) {
  for (const deadline = Date.now() + seconds * 1000; ;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

/** Keeps what matters of Pulumi's output when a test fails. */
export const brief = (output = "") =>
  output
    .slice(Math.max(0, output.indexOf("Diagnostics:")))
    .replace(/running ".*":$/gm, "running a step:")
    .slice(-6000);

/**
 * A stack of Bulkhead's own program on lab hosts. Tests edit `config` and call `up`, as users do.
 * Hosts and nodes share a name, which starts with the stack's: `name("cp1")` gives it, and other methods take "cp1".
 */
export class TestCluster {
  config: any;
  /** All that Pulumi has printed. */
  transcript = "";
  /** Paths of further values that are saved as secrets. */
  secrets: string[] = [];
  readonly kubeconfigFile: string;
  private readonly hosts = new Set<string>();

  private constructor(
    readonly stack: LabStack,
    private readonly bootOptions: BootOptions,
  ) {
    this.kubeconfigFile = path.join(stack.dir, "kubeconfig");
  }

  /** Boots fresh hosts and declares them. Nothing is built until `up`. Later hosts boot with the same options. */
  static async create(stackName: string, nodes: string[], config = {}, boot: BootOptions = {}) {
    await (await LabStack.open(stackName)).remove();
    const cluster = new TestCluster(await LabStack.open(stackName), boot);
    cluster.config = { ...labStackConfig([], boot), ...config };
    await cluster.add(nodes);
    return cluster;
  }

  name = (short: string) => `${this.stack.name}-${short}`;
  node = (short: string) => this.config.nodes.find((node) => node.name === this.name(short));

  /** Boots fresh hosts without declaring them. */
  async boot(shorts: string[], options: BootOptions = {}) {
    const { kubernetesVersion } = this.bootOptions;
    // A host that is added after an upgrade has the release that the cluster has by then.
    const usual = { ...this.bootOptions, kubernetesVersion: kubernetesVersion && this.config.kubernetesVersion };
    const names = shorts.map(this.name);
    names.forEach((name) => this.hosts.add(name));
    await removeHosts(names);
    return bootHosts(names, options.vm ? options : { ...usual, ...options });
  }

  async add(shorts: string[], options: BootOptions = {}) {
    this.config.nodes.push(...(await this.boot(shorts, options)).map(labNode));
  }

  /** Takes nodes out of the config. Their hosts keep running. */
  drop(...shorts: string[]) {
    this.config.nodes = this.config.nodes.filter((node) => !shorts.map(this.name).includes(node.name));
  }

  /** Saves `config` and starts Pulumi. The result never rejects. */
  pulumi(args: string[], env = {}) {
    const secrets = [...(this.config.ssh?.privateKey ? labSecretPaths : []), ...(this.config.ca ? ["ca.keyPem"] : [])];
    this.stack.setConfig(this.config, [...secrets, ...this.secrets]);
    const child = this.stack.run([...args, "--non-interactive"], { env });
    void child.then(({ all }) => (this.transcript += all));
    return child;
  }

  tryUp = (...args: string[]) => this.pulumi(["up", "--yes", "--skip-preview", ...args]);

  /** Gives the names of the steps that ran, without the cluster's and the stack's prefixes. */
  async up(...args: string[]) {
    const { exitCode, all = "" } = await this.tryUp(...args);
    if (exitCode !== 0) throw new Error(`pulumi up failed:\n${brief(all)}`);
    await this.exportKubeconfig();
    const steps = all.matchAll(/(?:remote:Command|dynamic:Resource) cluster-(\S+) (created|updated|deleted) \(/g);
    // Records run nothing. The resource `install` runs the step `prepare`, and deleting the resource `prepare` runs `reset`.
    const ran = [...steps].flatMap(([, name, how]) => {
      if (/^(ledger|committed|completed)$/.test(name)) return [];
      if (name.endsWith("-install")) return how === "deleted" ? [] : name.replace(/install$/, "prepare");
      if (name.endsWith("-prepare")) return how === "deleted" ? name.replace(/prepare$/, "reset") : [];
      return name;
    });
    return [...new Set(ran.map((step) => step.replace(`${this.stack.name}-`, "")))];
  }

  /** Gives the message of an `up` that must fail. */
  async failedUp() {
    const { exitCode, all } = await this.tryUp();
    expect(exitCode).not.toBe(0);
    return brief(all);
  }

  /** Gives the message with which a preview refuses these changes, and takes them back. */
  async refusal(edit: (config: any) => unknown) {
    const kept = structuredClone(this.config);
    edit(this.config);
    const { exitCode, all } = await this.pulumi(["preview"]);
    this.config = kept;
    this.stack.setConfig(kept, [...labSecretPaths, ...this.secrets]);
    expect(exitCode).not.toBe(0);
    return brief(all);
  }

  outputs = () => this.stack.outputs<any>();

  async exportKubeconfig() {
    fs.writeFileSync(this.kubeconfigFile, (await this.outputs()).kubeconfig, { mode: 0o600 });
  }

  bulkhead = (...args: string[]) =>
    execa("node", [path.join(packageRoot, "dist/cli/main.js"), ...args, "--stack", this.stack.name], {
      all: true,
      reject: false,
    });

  /** How every journey ends: `verify` is green and a preview is clean. */
  async expectSound() {
    await eventually(async () => {
      const { exitCode, all } = await this.bulkhead("verify");
      if (exitCode !== 0) throw new Error(`verify failed:\n${all}`);
    }, 45);
    await this.expectCleanPreview();
  }

  async expectCleanPreview() {
    const { exitCode, all } = await this.pulumi(["preview", "--expect-no-changes"]);
    if (exitCode !== 0) throw new Error(`The preview is not clean:\n${all}`);
  }

  async tryKubectl(args: string[], input?: object) {
    const options = { input: input && JSON.stringify(input), all: true, reject: false };
    const own = ["--kubeconfig", this.kubeconfigFile, "--cache-dir", path.join(this.stack.dir, "kubectl-cache")];
    return execa(await kubectlPath(), [...own, ...args], options);
  }

  async kubectl(...args: string[]) {
    const { exitCode, stdout, all } = await this.tryKubectl(args);
    if (exitCode !== 0) throw new Error(`kubectl ${args.join(" ")}: ${all}`);
    return stdout;
  }

  get = async (...args: string[]) => JSON.parse(await this.kubectl("get", "-o", "json", ...args));

  async apply(...items: object[]) {
    const { exitCode, all } = await this.tryKubectl(["apply", "-f", "-"], { apiVersion: "v1", kind: "List", items });
    if (exitCode !== 0) throw new Error(`kubectl apply: ${all}`);
  }

  /** The short names of the nodes that are Ready and schedulable. */
  async readyNodes() {
    const { items } = await this.get("nodes");
    return items
      .filter(
        ({ spec, status }) =>
          !spec.unschedulable && status.conditions.some((c) => c.type === "Ready" && c.status === "True"),
      )
      .map(({ metadata }) => metadata.name.replace(`${this.stack.name}-`, ""));
  }

  /** Runs Bash as root on a host, by a way that does not depend on SSH. */
  tryOn = (short: string, script: string, input?: string) =>
    execOnHost(this.name(short), ["bash", "-c", script], { input });

  async on(short: string, script: string, input?: string) {
    const { exitCode, stdout, stderr } = await this.tryOn(short, script, input);
    if (exitCode !== 0) throw new Error(`On ${short}, \`${script}\` gave ${exitCode}: ${stdout}${stderr}`);
    return stdout;
  }

  /** Removes the hosts and forgets the stack. With BULKHEAD_KEEP set they stay, to be looked at. */
  async dispose() {
    if (process.env.BULKHEAD_KEEP) return;
    await removeHosts([...this.hosts]);
    await this.stack.remove();
    fs.rmSync(this.stack.dir, { recursive: true, force: true });
  }
}
