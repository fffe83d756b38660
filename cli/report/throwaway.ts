import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import sshpk from "sshpk";
import YAML from "yaml";
import { projectPath } from "../../stacks/project-path";
import { findLab } from "../lab";
import { type NamedStack, ownStack, pulumiOutput, type Stack } from "../pulumi";
import { withScratchFolder } from "../scratch";
import { type Project, readYaml } from "./project";

type Config = Record<string, unknown>;

interface MadeUpConfig {
  config: Config;
  /** The made-up values that were secrets, by their path as `pulumi config set --path` spells it. */
  secrets: Map<string, string>;
}

/**
 * Lends `work` an empty local stack that has the program and config of `name`, and none of its state or secrets. It runs
 * on the lab's tools if the lab is there, since they need no download and no Azure account, and else on the caller's.
 */
export async function withThrowaway<T>(
  project: Project,
  name: string,
  work: (stack: NamedStack) => Promise<T>,
): Promise<T> {
  const config = readConfig(project, name);
  const lab = findLab(project.folder);
  const throwaway = `throwaway-${randomBytes(4).toString("hex")}`;
  return withScratchFolder(fs.realpathSync(os.tmpdir()), async (folder) => {
    copyProject(project, folder);
    const stack = ownStack({ stack: throwaway, cwd: folder }, lab ? await lab.pulumiEnv() : localBackend(folder));
    try {
      await pulumiOutput(stack, ["stack", "init", "--no-select", "--non-interactive"]);
      await setConfig(stack, path.join(folder, `Pulumi.${throwaway}.yaml`), config);
      return await work({ name, ...stack });
    } finally {
      lab?.forgetStack(project.name, throwaway);
    }
  });
}

function readConfig(project: Project, name: string): MadeUpConfig {
  const file = project.configFile(name);
  if (!fs.existsSync(file)) throw new Error(`There is no ${file}. Name a stack whose config is in the repository.`);
  const madeUpConfig = withoutSecrets(readYaml<{ config: Config }>(file).config ?? {}, project.name);
  // The throwaway stack has a project folder of its own.
  const absolute = (file: unknown): unknown =>
    typeof file === "string" ? projectPath(file.trim(), project.folder) : file;
  const [ssh, addons] = ["ssh", "addons"].map(
    (key) => madeUpConfig.config[`${project.name}:${key}`] as Config | undefined,
  );
  if (ssh?.knownHostsFile) ssh.knownHostsFile = absolute(ssh.knownHostsFile);
  if (Array.isArray(addons?.manifestFiles)) addons.manifestFiles = addons.manifestFiles.map(absolute);
  return madeUpConfig;
}

/** Leaves out the project's backend, and the settings that are paths from its own folder. */
function copyProject(project: Project, folder: string): void {
  const { name, runtime, config } = readYaml<Config>(project.file);
  const copy = { name, runtime, config, main: path.relative(folder, project.main) };
  fs.writeFileSync(path.join(folder, "Pulumi.yaml"), YAML.stringify(copy, { version: "1.1" }));
}

function localBackend(folder: string): NodeJS.ProcessEnv {
  return {
    PULUMI_BACKEND_URL: pathToFileURL(folder).href,
    PULUMI_CONFIG_PASSPHRASE: randomBytes(16).toString("hex"),
    PULUMI_CONFIG_PASSPHRASE_FILE: undefined,
  };
}

async function setConfig(stack: Stack, file: string, { config, secrets }: MadeUpConfig): Promise<void> {
  fs.writeFileSync(file, YAML.stringify({ ...readYaml<Config>(file), config }, { version: "1.1", lineWidth: 0 }));
  if (secrets.size === 0) return;
  // They open nothing, so they may be arguments. They are secrets again because the pack tells secrets from plain text.
  const args = [...secrets].map(([key, value]) => `--secret=${key}=${value}`);
  const { exitCode, all } = await stack.run(["config", "set-all", "--path", ...args]);
  if (exitCode !== 0) throw new Error(`The throwaway stack did not take its made-up secrets: ${all}`);
}

/** Puts a made-up value in the place of each encrypted one. */
export function withoutSecrets(real: Config, project: string): MadeUpConfig {
  const secrets = new Map<string, string>();
  const replace = (value: unknown, at: string, canBeSpelt: boolean): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => replace(item, `${at}[${index}]`, canBeSpelt));
    if (typeof value !== "object" || value === null) return value;
    if (Object.keys(value).join() !== "secure") {
      const entries = Object.entries(value).map(([key, item]) => [
        key,
        replace(item, at ? `${at}.${key}` : key, canBeSpelt && !/[.[\]="]/.test(key.replace(`${project}:`, ""))),
      ]);
      return Object.fromEntries(entries);
    }
    const text = madeUp(at.replace(`${project}:`, ""));
    // What stands in for the secret is no secret anyway.
    if (canBeSpelt) secrets.set(at, text);
    return text;
  };
  const qualified = Object.entries(real).map(([key, value]) => [key.includes(":") ? key : `${project}:${key}`, value]);
  const config = replace(Object.fromEntries(qualified), "", true) as Config;

  const under = (key: string): string[] => [...secrets.keys()].filter((at) => at.startsWith(`${project}:${key}.`));
  // No list of keys can hold a made-up login key. The preview of the real stack makes that check.
  if (under("ssh").some((at) => at.endsWith("privateKey"))) config[`${project}:allowSshLockout`] = true;
  // Nor does a made-up key fit a real CA's certificate, so the cluster makes a CA of its own.
  if (secrets.has(`${project}:ca.keyPem`)) {
    delete config[`${project}:ca`];
    for (const at of under("ca")) secrets.delete(at);
  }
  return { config, secrets };
}

/** Something of the right shape, going by the key's name. */
function madeUp(name: string): string {
  if (/privateKey\w*$/i.test(name)) return sshpk.generatePrivateKey("ecdsa").toString("pkcs8");
  if (/authorizedKeys|(host|public)Key$/i.test(name))
    return sshpk.generatePrivateKey("ecdsa").toPublic().toString("ssh");
  if (name.startsWith("addons.manifests") && name.endsWith("]")) return "# Made up.";
  if (/url$|repository$|mirror/i.test(name)) return "https://made-up.invalid";
  return "made-up";
}
