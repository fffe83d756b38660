import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { bootHosts, labUnavailableReason } from "./index";
import { bulkheadFile } from "./paths";
import { LabStack, pulumiToolchain } from "./pulumi";
import { labSecretPaths, labStackConfig } from "./stack-config";
import { kubectlPath } from "./tools";

const underThePack = ["--non-interactive", "--policy-pack", bulkheadFile("policy")];
const shown = (file: string): string => path.relative(process.cwd(), file);

async function mustSucceed(command: execa.ExecaChildProcess): Promise<void> {
  if ((await command).failed) process.exit(1);
}

async function previewExample(reason: string): Promise<void> {
  console.log(`The lab cannot run: ${reason}\nPreviewing stacks/Pulumi.ssh.yaml instead, which touches no host.`);
  const example = fs.readFileSync(bulkheadFile("stacks/Pulumi.ssh.yaml"), "utf8");
  const stack = await LabStack.open("ssh-example");
  stack.setConfig((YAML.parse(example) as { config: object }).config);
  await mustSucceed(stack.run(["preview", ...underThePack], { inherit: true }));
  console.log('For a real cluster, run this on Linux:\n\n  sudo env "PATH=$PATH" npm start\n');
}

async function startLab(hosts: Awaited<ReturnType<typeof bootHosts>>): Promise<void> {
  const stack = await LabStack.open("lab");
  const config = { ...labStackConfig(hosts), authorizedKeys: { root: [] }, controlPlaneController: {} };
  const hostsFile = path.join(stack.dir, "hosts.json");
  const identity = JSON.stringify(hosts.map((host) => host.hostKey));
  // The same hosts keep their state and the user's edits. After `lab down` the state describes nothing.
  if (!fs.existsSync(hostsFile) || fs.readFileSync(hostsFile, "utf8") !== identity) {
    if (fs.existsSync(hostsFile)) await stack.remove().then(() => LabStack.open("lab"));
    stack.setConfig(config, labSecretPaths);
    fs.writeFileSync(hostsFile, identity);
  }
  await mustSucceed(stack.run(["up", "--yes", "--suppress-outputs", ...underThePack], { inherit: true }));

  const kubeconfig = path.join(stack.dir, "kubeconfig");
  fs.writeFileSync(kubeconfig, (await stack.outputs<{ kubeconfig: string }>()).kubeconfig, { mode: 0o600 });
  await mustSucceed(
    execa.node(bulkheadFile("dist/cli/main.js"), ["verify", "--stack", stack.name], {
      stdio: "inherit",
      reject: false,
    }),
  );
  console.log(`
The cluster is up.

  export KUBECONFIG=${shown(kubeconfig)}
  ${shown(await kubectlPath())} get nodes

Edit ${shown(path.join(stack.dir, "Pulumi.lab.yaml"))} and run \`npm start\` again to change it.
\`npm run bulkhead -- lab down\` removes it.`);
}

async function start(): Promise<void> {
  const reason = labUnavailableReason();
  const [toolchain, hosts] = await Promise.all([
    pulumiToolchain(),
    reason ? [] : bootHosts(["cp1", "worker1", "worker2"]),
  ]);
  console.log(toolchain.description);
  await (reason ? previewExample(reason) : startLab(hosts));
}

start().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
