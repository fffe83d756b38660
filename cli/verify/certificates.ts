import { createHash, createPublicKey } from "node:crypto";
import { X509Certificate } from "@peculiar/x509";

/** The same id as `key_id` in probes/facts.sh, of a certificate or a public key. */
export function keyId(pem: string): string {
  const der = createPublicKey(pem).export({ type: "spki", format: "der" });
  return createHash("sha256").update(der).digest("hex").slice(0, 16);
}

export const groupsOf = (certificatePem: string): string[] =>
  new X509Certificate(certificatePem).subjectName.getField("O");

export const endOf = (certificatePem: string): Date => new X509Certificate(certificatePem).notAfter;
