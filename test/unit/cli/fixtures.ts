import { execFileSync } from "node:child_process";
import { createPublicKey } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Inventory, InventoryNode, Role } from "../../../components/plan/inventory";

/** A folder that goes when the test file ends. Call it outside any test. */
export function temporaryFolder(): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-cli-"));
  afterAll(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function selfSigned(subject: string, { days = 365, extra = [] as string[] } = {}) {
  const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"];
  const both = execFileSync("openssl", ["req", "-x509", ...newKey, "-days", `${days}`, "-subj", subject, ...extra], {
    encoding: "utf8",
    stdio: "pipe",
  });
  const at = both.indexOf("-----BEGIN CERTIFICATE");
  const keyPem = both.slice(0, at);
  const publicKeyPem = createPublicKey(keyPem).export({ type: "spki", format: "pem" }).toString();
  return { keyPem, certPem: both.slice(at), publicKeyPem };
}

export const ca = selfSigned("/CN=kubernetes", { days: 3650 });

export const nodeNamed = (name: string, role: Role): InventoryNode => ({
  name,
  role,
  address: "127.0.0.1",
  access: { kind: "ssh", host: name, port: 22, user: "root", hostKey: "" },
  authorizedKeys: {},
  enrolmentPublicKeyPem: ca.publicKeyPem,
});

export const inventoryOf = (...nodes: InventoryNode[]): Inventory => ({
  clusterId: "c1",
  kubernetesVersion: "1.34.3",
  caCertPem: ca.certPem,
  nodes,
});
