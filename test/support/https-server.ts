import * as x509 from "@peculiar/x509";
import { KeyObject, webcrypto } from "node:crypto";
import type { RequestListener } from "node:http";
import https from "node:https";
import { labNetwork } from "../../lab";

/** A server on the lab's bridge, whose certificate is its own CA. */
export async function serveHttps(respond: RequestListener) {
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys: any = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const extensions = [new x509.SubjectAlternativeNameExtension([{ type: "ip", value: labNetwork.gateway }])];
  const certificate = await x509.X509CertificateGenerator.createSelfSigned(
    { name: "CN=server", keys, signingAlgorithm: algorithm, extensions },
    webcrypto as any,
  );
  const caCertPem = certificate.toString("pem");
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" });
  const server = https.createServer({ cert: caCertPem, key }, respond);
  await new Promise<void>((resolve) => server.listen(0, labNetwork.gateway, resolve));
  const host = `${labNetwork.gateway}:${(server.address() as any).port}`;
  return { host, url: `https://${host}`, caCertPem, stop: () => server.close().closeAllConnections() };
}
