import * as x509 from "@peculiar/x509";
import { createSign, generateKeyPairSync, KeyObject, webcrypto } from "node:crypto";
import https from "node:https";
import { labNetwork } from "../../lab";

/** An OIDC issuer on the lab's bridge, with just enough to be discovered and to sign tokens. */
export async function startIssuer() {
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys: any = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const extensions = [new x509.SubjectAlternativeNameExtension([{ type: "ip", value: labNetwork.gateway }])];
  const certificate = await x509.X509CertificateGenerator.createSelfSigned(
    { name: "CN=issuer", keys, signingAlgorithm: algorithm, extensions },
    webcrypto as any,
  );
  const caCertPem = certificate.toString("pem");
  const signer = generateKeyPairSync("rsa", { modulusLength: 2048 });

  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" });
  const server = https.createServer({ cert: caCertPem, key }, (request, response) => {
    const jwks = { keys: [{ ...signer.publicKey.export({ format: "jwk" }), alg: "RS256", use: "sig" }] };
    const discovery = { issuer: issuerUrl, jwks_uri: `${issuerUrl}/keys` };
    response
      .setHeader("Content-Type", "application/json")
      .end(JSON.stringify(request.url === "/keys" ? jwks : discovery));
  });
  await new Promise<void>((resolve) => server.listen(0, labNetwork.gateway, resolve));
  const issuerUrl = `https://${labNetwork.gateway}:${(server.address() as any).port}`;

  function token(claims) {
    const parts = [{ alg: "RS256" }, { iss: issuerUrl, exp: Math.floor(Date.now() / 1000) + 600, ...claims }];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${createSign("sha256").update(signed).sign(signer.privateKey, "base64url")}`;
  }
  return { issuerUrl, caCertPem, token, stop: () => server.close().closeAllConnections() };
}
