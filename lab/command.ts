import Table from "cli-table3";
import { Command } from "commander";
import execa from "execa";
import { buffer } from "node:stream/consumers";
import { bootHosts, type BootOptions, defaultKubernetesVersion, labDown, labLogin, loginKeyFile } from "./index";
import { execArguments } from "./hosts/exec";
import { isGuest, requireRecord } from "./hosts/record";
import { labAzureEnv } from "./plugins/azure-native";
import { requireLab } from "./setup/machine";
import { labEnv, pulumiToolchain } from "./toolchain";
import { execOnGuest } from "./vm/agent";
import { terminalArguments } from "./vm/terminal";

const defaultHosts = ["cp1", "worker1", "worker2"];

function hostName(typed: string): string {
  return typed.trim().toLowerCase();
}

async function up(names: string[], options: BootOptions & { kubernetesVersion: string }): Promise<void> {
  const kubernetesVersion = options.kubernetesVersion.trim().replace(/^v/i, "");
  const hosts = await bootHosts(names.map(hostName), { ...options, kubernetesVersion });
  const table = new Table({ head: ["Host", "Address", "Host key"], style: { head: [], border: [], compact: true } });
  table.push(...hosts.map((host) => [host.name, host.address, host.hostKey]));
  console.log(`${table.toString()}\nLog in as ${labLogin().user} with the key ${loginKeyFile}`);
}

async function down(): Promise<void> {
  await labDown();
  console.log("The lab's hosts and bridge are gone. Its downloads are kept.");
}

async function attach(program: string, args: string[]): Promise<number> {
  return (await execa(program, args, { stdio: "inherit", reject: false })).exitCode ?? 255;
}

/** A guest's agent takes the input whole, and gives the output when the command has ended. */
async function relayToAgent(name: string, argv: string[]): Promise<number> {
  const input = process.stdin.isTTY ? Buffer.alloc(0) : await buffer(process.stdin);
  const { exitCode, stdout, stderr } = await execOnGuest(name, argv, input);
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  return exitCode;
}

async function exec(name: string, argv: string[]): Promise<void> {
  requireLab();
  const host = requireRecord(hostName(name));
  const tty = Boolean(process.stdin.isTTY && process.stdout.isTTY);
  if (!isGuest(host)) process.exitCode = await attach("runc", execArguments(host.name, argv, { tty }));
  else if (tty) process.exitCode = await attach("ssh", terminalArguments(host, argv));
  else process.exitCode = await relayToAgent(host.name, argv);
}

async function run([program = "", ...args]: string[], { azure = false }): Promise<void> {
  if (azure) Object.assign(process.env, await labAzureEnv());
  const toolchain = await pulumiToolchain();
  console.error(`Using the lab's backend, and ${toolchain.description}`);
  // The terminal sends Ctrl-C to Pulumi too, which needs time to stop cleanly.
  process.on("SIGINT", () => undefined);
  const result = await execa(program, args, { env: labEnv(toolchain), stdio: "inherit", reject: false });
  if ("code" in result && result.code === "ENOENT") throw new Error(`There is no \`${program}\` on the PATH.`);
  process.exitCode = result.exitCode ?? 255;
}

export function labCommand(): Command {
  const lab = new Command("lab").description("manage the Debian hosts that run on this machine");
  lab
    .command("up")
    .description("boot hosts, creating those that do not exist")
    .argument("[hosts...]", "host names", defaultHosts)
    .option("--kubernetes-version <version>", "the release that new hosts have installed", defaultKubernetesVersion)
    .option("--bare", "new hosts have nothing of Kubernetes")
    .option("--current", "new hosts have containerd 2, and the etcd and CoreDNS that kubeadm names")
    .option("--network-policy", "new hosts have the image of the NetworkPolicy engine")
    .option("--addons", "new hosts have the images of metrics-server and local-path-provisioner")
    .option("--vm", "new hosts are bare virtual machines, each with a kernel of its own")
    .option("--ubuntu", "new virtual machines run Ubuntu 24.04")
    .action(up);
  lab.command("down").description("remove every host, with its disk, and the bridge").action(down);
  lab
    .command("exec")
    .description("run a command on a host as root")
    .usage("<host> -- <command...>")
    .argument("<host>")
    .argument("<command...>")
    .action(exec);
  lab
    .command("run")
    .description("run a command on this machine with the lab's Pulumi, plugins and backend")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .option("--azure", "log it in to the stand-in for Azure")
    .action(run);
  return lab;
}
