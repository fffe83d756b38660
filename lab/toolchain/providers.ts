import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { tryDownload } from "./downloads";
import type { Engine } from "./engine";
import { createSymlinkOnce, findOnPath, isExecutable } from "./files";
import { writeLauncher } from "./launcher";
import { toolchainDir } from "./paths";

export interface Provider {
  name: string;
  version: string;
  /** The official plugin's executable. Without one, lab/plugins/NAME/main.ts stands in. */
  official?: string;
}

const downloadsHome = path.join(toolchainDir, "downloads");

export async function findProviders(engine: Engine): Promise<Provider[]> {
  const providers = await Promise.all(["command", "tls", "kubernetes"].map((name) => findProvider(name, engine)));
  // Even a preview by the official plugin needs an Azure account, and the lab has none.
  const azure = sdkVersion("azure-native");
  return azure === undefined ? providers : [...providers, { name: "azure-native", version: azure }];
}

/** Lays a provider out in a Pulumi home the way `pulumi plugin install` would. */
export function installProvider(provider: Provider, home: string): void {
  const file = executableIn(home, provider);
  if (provider.official) createSymlinkOnce(file, provider.official);
  else writeLauncher(file, `${provider.name}/main.js`);
}

async function findProvider(name: string, engine: Engine): Promise<Provider> {
  const version = sdkVersion(name);
  if (version === undefined) throw new Error(`@pulumi/${name} is not installed. Run npm install.`);
  const provider = { name, version };
  if (process.env.BULKHEAD_STAND_INS === "1") return provider;
  const homes = [process.env.PULUMI_HOME ?? path.join(os.homedir(), ".pulumi"), downloadsHome];
  const installed = (): string | undefined =>
    [...findOnPath(`pulumi-resource-${name}`), ...homes.map((home) => executableIn(home, provider))].find(isOfficial);
  if (installed() === undefined) {
    await tryDownload(`pulumi-resource-${name}`, "https://github.com", () =>
      execa(engine.command, ["plugin", "install", "resource", name, version], {
        env: { PULUMI_HOME: downloadsHome, PULUMI_SKIP_UPDATE_CHECK: "true" },
      }),
    );
  }
  return { ...provider, official: installed() };
}

/** Pulumi marks an unfinished download with a .partial file. The lab's own homes hold stand-ins and links. */
function isOfficial(file: string): boolean {
  if (!fs.existsSync(file) || !isExecutable(file) || fs.existsSync(`${path.dirname(file)}.partial`)) return false;
  return !file.startsWith(path.join(toolchainDir, "homes"));
}

function executableIn(home: string, { name, version }: Provider): string {
  return path.join(home, "plugins", `resource-${name}-v${version}`, `pulumi-resource-${name}`);
}

function sdkVersion(name: string): string | undefined {
  const manifest = (require.resolve.paths(`@pulumi/${name}`) ?? [])
    .map((modules) => path.join(modules, "@pulumi", name, "package.json"))
    .find((file) => fs.existsSync(file));
  return manifest && (JSON.parse(fs.readFileSync(manifest, "utf8")) as { version: string }).version.replace(/^v/, "");
}
