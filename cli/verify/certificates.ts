import { createHash, createPublicKey, X509Certificate } from "node:crypto";

/** The same id as `key_id` in probes/facts.sh, of a certificate or a public key. */
export function keyId(pem: string): string {
  const der = createPublicKey(pem).export({ type: "spki", format: "der" });
  return createHash("sha256").update(der).digest("hex").slice(0, 16);
}

export const groupsOf = (certificatePem: string): string[] =>
  [new X509Certificate(certificatePem).toLegacyObject().subject.O ?? []].flat();

export const endOf = (certificatePem: string): Date => new Date(new X509Certificate(certificatePem).validTo);
