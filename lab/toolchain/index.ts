import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { findEngine } from "./engine";
import { createFileOnce } from "./files";
import { backendUrl, passphraseFile, backendDir, toolchainDir } from "./paths";
import { findProviders, installProvider } from "./providers";

export interface Toolchain {
  command: string;
  /** To be laid over the caller's environment. */
  env: Record<string, string>;
  /** Says of each plugin whether it is the official one or a stand-in. */
  description: string;
  /** Whether everything that a lab cluster uses is official. */
  official: boolean;
}

let toolchain: Promise<Toolchain> | undefined;

/** Installs what is missing. Official tools come first, and stand-ins fill the gaps. */
export function pulumiToolchain(): Promise<Toolchain> {
  return (toolchain ??= assemble());
}

/** The toolchain's environment, less the caller's passphrase and stack, which would win over the lab's. */
export function labEnv({ env }: Pick<Toolchain, "env">): NodeJS.ProcessEnv {
  return { ...env, PULUMI_CONFIG_PASSPHRASE: undefined, PULUMI_STACK: undefined };
}

async function assemble(): Promise<Toolchain> {
  const engine = await findEngine();
  const providers = await findProviders(engine);

  // Each choice of tools has a Pulumi home of its own, so none inherits another's plugins.
  const choice = createHash("sha256").update(JSON.stringify([engine.command, providers]));
  const home = path.join(toolchainDir, "homes", choice.digest("hex").slice(0, 12));
  for (const provider of providers) installProvider(provider, home);

  fs.mkdirSync(backendDir, { recursive: true, mode: 0o700 });
  createFileOnce(passphraseFile, randomBytes(32).toString("hex"), 0o600);

  const sources = providers.map(({ name, official }) => `${name}: ${official ? "official" : "stand-in"}`);
  return {
    command: engine.command,
    description: [engine.description, ...sources].join("; "),
    official: engine.official && providers.every(({ name, official }) => official || name === "azure-native"),
    env: {
      PATH: [path.dirname(engine.command), process.env.PATH].join(path.delimiter),
      PULUMI_HOME: home,
      PULUMI_BACKEND_URL: backendUrl,
      PULUMI_CONFIG_PASSPHRASE_FILE: passphraseFile,
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_IGNORE_AMBIENT_PLUGINS: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    },
  };
}
