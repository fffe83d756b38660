import fs from "node:fs";
import path from "node:path";
import { stateDir } from "../paths";
import { cached } from "../setup/cache";
import { condaInstall } from "../setup/download";
import { tryDownload } from "./downloads";
import { findOnPath, isExecutable, keepExisting } from "./files";
import { writeLauncher } from "./launcher";
import { toolchainDir } from "./paths";

export interface Engine {
  command: string;
  official: boolean;
  description: string;
}

const officialVersion = "3.248.0";
const condaVersion = "3.125.0";

/** What an official release has beside `pulumi` and conda-forge's package lacks. */
const bundledStandIns = {
  "pulumi-language-nodejs": "nodejs/language-host.js",
  "pulumi-resource-pulumi-nodejs": "nodejs/dynamic-provider.js",
  "pulumi-analyzer-policy": "nodejs/policy-analyzer.js",
};

export async function findEngine(): Promise<Engine> {
  const command = installedCli() ?? (await downloadedCli());
  if (command === undefined) return condaEngine();
  return { command, official: true, description: `engine and language host: official (${command})` };
}

function installedCli(): string | undefined {
  const ours = (file: string): boolean => file.startsWith(stateDir + path.sep);
  const complete = (file: string): boolean => isExecutable(path.join(path.dirname(file), "pulumi-language-nodejs"));
  return findOnPath("pulumi").find((file) => !ours(file) && complete(file));
}

async function downloadedCli(): Promise<string | undefined> {
  const root = path.join(toolchainDir, `cli-${officialVersion}`);
  const command = path.join(root, "bin", "pulumi");
  if (isExecutable(command)) return command;
  const downloaded = await tryDownload("pulumi", "https://get.pulumi.com/install.sh", async () => {
    const { PulumiCommand } = await import("@pulumi/pulumi/automation/cmd.js");
    const { SemVer } = await import("semver");
    await installInto(root, (draft) => PulumiCommand.install({ root: draft, version: new SemVer(officialVersion) }));
  });
  return downloaded ? command : undefined;
}

async function condaEngine(): Promise<Engine> {
  const root = await cached({
    name: `pulumi-${condaVersion}`,
    activity: `downloading the Pulumi engine ${condaVersion}`,
    build: installFromConda,
  });
  const command = path.join(root, "bin", "pulumi");
  for (const [name, module] of Object.entries(bundledStandIns)) writeLauncher(path.join(root, "bin", name), module);
  return { command, official: false, description: `engine: ${condaVersion} from conda-forge; language host: stand-in` };
}

async function installFromConda(prefix: string): Promise<void> {
  if (findOnPath("micromamba").length === 0) {
    throw new Error(
      "Pulumi is not installed and could not be downloaded. Put the Pulumi CLI or micromamba on PATH, " +
        `or delete ${path.join(toolchainDir, "failed-downloads")} to try the download again.`,
    );
  }
  await condaInstall(prefix, [`pulumi-core==${condaVersion}`]);
}

/** An interrupted installation must not pass for a finished one. */
async function installInto(folder: string, install: (draft: string) => Promise<unknown>): Promise<void> {
  const draft = `${folder}.${process.pid}`;
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  try {
    await install(draft);
    keepExisting(() => fs.renameSync(draft, folder));
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}
