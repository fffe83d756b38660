import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { testImage } from "../images/names";
import { stateDir } from "../paths";
import * as standInAzure from "../plugins/azure-native";
import { labClusterSettings } from "../settings";
import { labEnv, pulumiToolchain } from "../toolchain";
import { createFileOnce, findOnPath } from "../toolchain/files";
import { kubectlPath } from "../tools";

/** All that differs between Azure and its stand-in. */
export interface Place {
  name: string;
  /** Holds the project. It stays, with the state, until the stack is destroyed. */
  folder: string;
  pulumi: string;
  kubectl: string;
  env: NodeJS.ProcessEnv;
  /** The address from which the cluster is reached. */
  from: string;
  /** Fetches the page at a Service's address, from there. */
  visit(address: string): Promise<string>;
  busybox: string;
  settings: object;
}

export async function realAzure(from: string): Promise<Place> {
  const missing = ["pulumi", "kubectl"].filter((program) => findOnPath(program).length === 0);
  if (missing.length > 0) throw new Error(`Install ${missing.join(" and ")} first.`);
  const folder = path.join(stateDir, "azure-trial");
  const passphrase = path.join(folder, "passphrase");
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  createFileOnce(passphrase, randomBytes(32).toString("hex"), 0o600);
  const env = labEnv({
    env: { PULUMI_BACKEND_URL: pathToFileURL(folder).href, PULUMI_CONFIG_PASSPHRASE_FILE: passphrase },
  });
  const busybox = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1";
  const visit = async (address: string): Promise<string> =>
    (await fetch(`http://${address}/`, { signal: AbortSignal.timeout(5000) })).text();
  return { name: "Azure", folder, pulumi: "pulumi", kubectl: "kubectl", env, from, visit, busybox, settings: {} };
}

export async function standIn(): Promise<Place> {
  const flavour = { azure: true };
  standInAzure.changeSubscription({ boot: flavour });
  // The toolchain builds on this PATH.
  Object.assign(process.env, await standInAzure.labAzureEnv());
  const toolchain = await pulumiToolchain();
  return {
    name: "the stand-in",
    folder: path.join(stateDir, "azure-trial-stand-in"),
    pulumi: toolchain.command,
    kubectl: await kubectlPath(),
    env: labEnv(toolchain),
    from: standInAzure.visitor,
    visit: standInAzure.visit,
    busybox: testImage,
    settings: { ...labClusterSettings(flavour), nodeSubnet: "10.213.0.192/27" },
  };
}
