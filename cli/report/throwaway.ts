import { randomBytes } from "node:crypto";
import fs from "node:fs";
import sshpk from "sshpk";
import { LabStack } from "../../lab/pulumi";
import { knownHostsPath } from "../../stacks/host-keys";
import type { Stack } from "../stack";
import { type Project, readYaml } from "./project";

type Config = Record<string, unknown>;

/** Lends `work` an empty local stack that has the program and config of `stack`, and none of its state or secrets. */
export async function withThrowaway<T>(
  project: Project,
  stack: string,
  work: (stack: Stack) => Promise<T>,
): Promise<T> {
  const file = project.configFile(stack);
  if (!fs.existsSync(file)) throw new Error(`There is no ${file}. Name a stack whose config is in the repository.`);
  const { config, secretPaths } = withoutSecrets(readYaml<{ config: Config }>(file).config ?? {}, project.name);
  // The throwaway stack has a project folder of its own.
  const ssh = config.ssh as Config | undefined;
  if (typeof ssh?.knownHostsFile === "string")
    ssh.knownHostsFile = knownHostsPath(ssh.knownHostsFile.trim(), project.folder);
  const throwaway = await LabStack.open(`throwaway-${randomBytes(4).toString("hex")}`, { program: project.main });
  try {
    throwaway.setConfig(config, secretPaths);
    return await work(throwaway);
  } finally {
    await throwaway.remove();
  }
}

/** Puts a made-up value in the place of each encrypted one. The project's own keys lose their namespace. */
export function withoutSecrets(real: Config, project: string): { config: Config; secretPaths: string[] } {
  const secretPaths: string[] = [];
  const replace = (value: unknown, path: string[]): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => replace(item, [...path, String(index)]));
    if (typeof value !== "object" || value === null) return value;
    if (Object.keys(value).join() !== "secure") {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replace(item, [...path, key])]));
    }
    // A dot in a key cannot be spelt in a path. What stands in for the secret is no secret anyway.
    if (!path.some((key) => /[.[\]]/.test(key))) secretPaths.push(path.join("."));
    return madeUp(path);
  };
  const own = (key: string): string => (key.startsWith(`${project}:`) ? key.slice(project.length + 1) : key);
  const config = replace(
    Object.fromEntries(Object.entries(real).map(([key, value]) => [own(key), value])),
    [],
  ) as Config;
  // No list of keys can hold a made-up login key. The preview of the real stack makes that check.
  if (secretPaths.some((path) => /^ssh\..*privateKey$/.test(path))) config.allowSshLockout = true;
  // Nor does a made-up key fit a real CA's certificate, so the cluster makes a CA of its own.
  if (secretPaths.includes("ca.keyPem")) delete config.ca;
  return { config, secretPaths: secretPaths.filter((path) => "ca" in config || !path.startsWith("ca.")) };
}

/** Something of the right shape, going by the key's name. */
function madeUp(path: string[]): string {
  const name = path.join(".");
  if (/privateKey\w*$/i.test(name)) return sshpk.generatePrivateKey("ecdsa").toString("pkcs8");
  if (/authorizedKeys|(host|public)Key$/i.test(name))
    return sshpk.generatePrivateKey("ecdsa").toPublic().toString("ssh");
  if (/url$|repository$|mirror/i.test(name)) return "https://made-up.invalid";
  return "made-up";
}
