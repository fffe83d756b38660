// A short-lived client certificate. Its key is made here, and a control plane sees only the request.
import { KeyObject, webcrypto, X509Certificate } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import type { Command } from "commander";
import { quote } from "shell-quote";
import YAML from "yaml";
import { parseKubeconfig } from "./kubeconfig";
import { proxyUrl } from "./options";
import { type ControlPlaneChoice, onAnyControlPlane, outputOf } from "./remote/control-plane";
import { cliScript } from "./remote/scripts";
import type { ClusterOutputs } from "./stack";

export interface CredentialOptions extends ControlPlaneChoice {
  proxyUrl?: string;
}

export interface CredentialRequest {
  /** The command that asks, for the control plane's log. */
  purpose: string;
  /** The user's name in the kubeconfig. */
  name: string;
  user: string;
  group: string;
  minutes: number;
}

export interface Credential {
  kubeconfig: string;
  expires: Date;
}

const base64 = (text: string | Buffer): string => Buffer.from(text).toString("base64");

export async function issueCredential(
  { inventory, kubeconfig }: ClusterOutputs,
  { purpose, name, user, group, minutes }: CredentialRequest,
  options: CredentialOptions,
): Promise<Credential> {
  const exported = parseKubeconfig(kubeconfig);
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const request = await Pkcs10CertificateRequestGenerator.create(
    { name: [{ O: [group] }, { CN: [user] }], keys, signingAlgorithm: algorithm },
    webcrypto,
  );

  const certificate = await onAnyControlPlane(inventory, options, async (remote) => {
    const printed = await outputOf(remote, cliScript("scripts/member.sh", "scripts/sign.sh", "scripts/issue.sh"), {
      CLUSTER_ID: inventory.clusterId,
      PURPOSE: purpose,
      REQUEST: request.toString("pem"),
      MINUTES: String(minutes),
    });
    return new X509Certificate(Buffer.from(printed.split("\n").at(-1) ?? "", "base64"));
  });

  const credential = {
    "client-certificate-data": base64(certificate.toString()),
    "client-key-data": base64(KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" })),
  };
  for (const { context } of exported.contexts) context.user = name;
  for (const { cluster } of exported.clusters) cluster["proxy-url"] = options.proxyUrl ?? cluster["proxy-url"];
  return {
    kubeconfig: YAML.stringify({ ...exported, users: [{ name, user: credential }] }, { version: "1.1", lineWidth: 0 }),
    expires: new Date(certificate.validTo),
  };
}

export function withCredentialOptions(command: Command): Command {
  return command
    .option("-o, --output <file>", "where to write it; - is standard output (default: a new temporary folder)")
    .option("--proxy-url <url>", "the proxy that it names (default: the exported kubeconfig's)", proxyUrl)
    .option("--node <name>", "the control plane to ask (default: the first that can)");
}

/** Before anything is issued, since a certificate cannot be taken back. */
export function checkDestination(output: string | undefined): void {
  if (output === undefined || output === "-") return;
  if (fs.existsSync(output)) throw new Error(`${output} exists. Delete it, or choose another name.`);
  if (!fs.existsSync(path.dirname(output))) throw new Error(`There is no folder ${path.dirname(output)}.`);
}

export function deliver(kubeconfig: string, output: string | undefined, folderName: string): void {
  if (output === "-") return void process.stdout.write(kubeconfig);
  const file = output ?? path.join(fs.mkdtempSync(path.join(os.tmpdir(), `${folderName}-`)), "kubeconfig");
  fs.writeFileSync(file, kubeconfig, { flag: "wx", mode: 0o600 });
  console.log(`export KUBECONFIG=${quote([path.resolve(file)])}`);
}
