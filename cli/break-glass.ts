import { KeyObject, webcrypto, X509Certificate } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import { Command, Option } from "commander";
import { quote } from "shell-quote";
import YAML from "yaml";
import { readScript } from "../components/hosts/scripts";
import { adminBinding, adminGroups } from "../components/plan/core-bindings";
import type { Inventory } from "../components/plan/inventory";
import { parseKubeconfig } from "./kubeconfig";
import { proxyUrl, wholeNumber } from "./options";
import { type ControlPlaneChoice, onAnyControlPlane, outputOf } from "./remote/control-plane";
import { cliScript } from "./remote/scripts";
import { type ClusterOutputs, findStack, readCluster, type StackOptions, withStackOptions } from "./stack";

const GROUP = "system:masters";

export interface BreakGlassOptions extends ControlPlaneChoice {
  minutes: number;
  proxyUrl?: string;
}

/** Says in the audit log who broke the glass. */
const userName = (): string =>
  `bulkhead:break-glass:${(process.env.USER ?? "unknown").replace(/[^\w.-]/g, "_").slice(0, 40)}`;

const base64 = (text: string | Buffer): string => Buffer.from(text).toString("base64");

/** The key is made here and is in the result alone. A control plane sees only the request. */
export async function breakGlass(
  { inventory, kubeconfig }: ClusterOutputs,
  options: BreakGlassOptions,
): Promise<{ kubeconfig: string; expires: Date }> {
  const exported = parseKubeconfig(kubeconfig);
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const request = await Pkcs10CertificateRequestGenerator.create(
    { name: [{ O: [GROUP] }, { CN: [userName()] }], keys, signingAlgorithm: algorithm },
    webcrypto,
  );

  const certificate = await onAnyControlPlane(inventory, options, async (remote) => {
    const printed = await outputOf(
      remote,
      cliScript("scripts/member.sh", "scripts/sign.sh", "scripts/break-glass.sh"),
      {
        CLUSTER_ID: inventory.clusterId,
        REQUEST: request.toString("pem"),
        MINUTES: String(options.minutes),
      },
    );
    return new X509Certificate(Buffer.from(printed.split("\n").at(-1) ?? "", "base64"));
  });

  const name = "break-glass";
  const user = {
    "client-certificate-data": base64(certificate.toString()),
    "client-key-data": base64(KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" })),
  };
  for (const { context } of exported.contexts) context.user = name;
  for (const { cluster } of exported.clusters) cluster["proxy-url"] = options.proxyUrl ?? cluster["proxy-url"];
  return {
    kubeconfig: YAML.stringify({ ...exported, users: [{ name, user }] }, { version: "1.1", lineWidth: 0 }),
    expires: new Date(certificate.validTo),
  };
}

/** Restores the bindings that steps, people and Pulumi rely on. It needs no path from this machine to the API. */
export function repairBindings(inventory: Inventory, choice: ControlPlaneChoice = {}): Promise<string> {
  const bindings = ["kubeadm:cluster-admins", ...Object.values(adminGroups)].map(adminBinding);
  const script = [
    readScript("lib/api.sh"),
    cliScript("scripts/member.sh", "scripts/sign.sh", "scripts/repair-bindings.sh"),
  ].join("\n");
  return onAnyControlPlane(inventory, choice, (remote, { address }) =>
    outputOf(remote, script, {
      CLUSTER_ID: inventory.clusterId,
      ADDRESS: address,
      SUBJECT: `/O=${GROUP}/CN=${userName()}`,
      BINDINGS: bindings.map((binding) => JSON.stringify(binding)).join("\n"),
    }),
  );
}

async function issue(cluster: ClusterOutputs, options: BreakGlassOptions & { output?: string }): Promise<void> {
  const { output } = options;
  if (output !== undefined && output !== "-") {
    if (fs.existsSync(output)) throw new Error(`${output} exists. Delete it, or choose another name.`);
    if (!fs.existsSync(path.dirname(output))) throw new Error(`There is no folder ${path.dirname(output)}.`);
  }
  const { kubeconfig, expires } = await breakGlass(cluster, options);
  console.error(`This ${GROUP} kubeconfig cannot be revoked. It ends at ${expires.toISOString()}.`);
  if (output === "-") return void process.stdout.write(kubeconfig);
  const file = output ?? path.join(fs.mkdtempSync(path.join(os.tmpdir(), "break-glass-")), "kubeconfig");
  fs.writeFileSync(file, kubeconfig, { flag: "wx", mode: 0o600 });
  console.log(`export KUBECONFIG=${quote([path.resolve(file)])}`);
}

export function breakGlassCommand(): Command {
  const repair = new Option("--repair", "restore the administrators' bindings, and hand out no credential");
  return withStackOptions(new Command("break-glass"))
    .description(`issue a ${GROUP} kubeconfig that lasts minutes`)
    .option("--minutes <n>", "how long it lasts, up to 60", wholeNumber(1, 60), 10)
    .option("-o, --output <file>", "where to write it; - is standard output (default: a new temporary folder)")
    .option("--proxy-url <url>", "the proxy that it names (default: the exported kubeconfig's)", proxyUrl)
    .option("--node <name>", "the control plane to ask (default: the first that can)")
    .addOption(repair.conflicts(["minutes", "output", "proxyUrl"]))
    .action(async (options: StackOptions & BreakGlassOptions & { output?: string; repair?: boolean }) => {
      const cluster = await readCluster(await findStack(options));
      if (options.repair) console.log(await repairBindings(cluster.inventory, options));
      else await issue(cluster, options);
    });
}
