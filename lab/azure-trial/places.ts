import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { testImage } from "../images/names";
import { labNetwork } from "../network";
import { stateDir } from "../paths";
import { changeSubscription, labAzureEnv } from "../plugins/azure-native";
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
  /** The address from which this machine reaches the cluster. */
  from: string;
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
  return { name: "Azure", folder, pulumi: "pulumi", kubectl: "kubectl", env, from, busybox, settings: {} };
}

export async function standIn(): Promise<Place> {
  const flavour = { azure: true };
  changeSubscription({ boot: flavour });
  // The toolchain builds on this PATH.
  Object.assign(process.env, await labAzureEnv());
  const toolchain = await pulumiToolchain();
  return {
    name: "the stand-in",
    folder: path.join(stateDir, "azure-trial-stand-in"),
    pulumi: toolchain.command,
    kubectl: await kubectlPath(),
    env: labEnv(toolchain),
    from: labNetwork.gateway,
    busybox: testImage,
    settings: { ...labClusterSettings(flavour), nodeSubnet: "10.213.0.192/27" },
  };
}
