import { KeyObject, webcrypto } from "node:crypto";
import * as x509 from "@peculiar/x509";

interface Options {
  hours?: number;
  ca?: boolean;
  rsaBits?: number;
  keys?: webcrypto.CryptoKeyPair;
  dns?: string;
}

/** A real key, with a request and a self-signed certificate for a subject such as "CN=a, O=b". */
export async function identity(name: string, { hours = 8760, ca = false, rsaBits, keys, dns }: Options = {}) {
  const signingAlgorithm = rsaBits
    ? { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256", modulusLength: rsaBits, publicExponent: new Uint8Array([1, 0, 1]) }
    : { name: "ECDSA", hash: "SHA-256", namedCurve: "P-256" };
  keys ??= (await webcrypto.subtle.generateKey(signingAlgorithm, true, ["sign", "verify"])) as webcrypto.CryptoKeyPair;
  const extensions = [
    new x509.BasicConstraintsExtension(ca),
    ...(dns ? [new x509.SubjectAlternativeNameExtension([{ type: "dns", value: dns }])] : []),
    ...(ca ? [] : [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage[dns ? "serverAuth" : "clientAuth"]])]),
  ];
  const notBefore = new Date();
  const notAfter = new Date(+notBefore + hours * 3_600_000);
  const common = { name, keys, signingAlgorithm, extensions } as any;
  return {
    keys,
    key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }) as string,
    request: (await x509.Pkcs10CertificateRequestGenerator.create(common, webcrypto as any)).toString("pem"),
    cert: (
      await x509.X509CertificateGenerator.createSelfSigned({ ...common, notBefore, notAfter }, webcrypto as any)
    ).toString("pem"),
  };
}

export async function kubeconfig(subject: string, options?: Options): Promise<string> {
  const { cert, key } = await identity(subject, options);
  const user = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
  return JSON.stringify({ apiVersion: "v1", kind: "Config", users: [{ name: "user", user }] }, null, 1);
}
