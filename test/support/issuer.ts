import { createSign, generateKeyPairSync } from "node:crypto";
import { serveHttps } from "./https-server";

/** An OIDC issuer on the lab's bridge, with just enough to be discovered and to sign tokens. */
export async function startIssuer() {
  const signer = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const {
    url: issuerUrl,
    caCertPem,
    stop,
  } = await serveHttps((request, response) => {
    const jwks = { keys: [{ ...signer.publicKey.export({ format: "jwk" }), alg: "RS256", use: "sig" }] };
    const discovery = { issuer: issuerUrl, jwks_uri: `${issuerUrl}/keys` };
    response
      .setHeader("Content-Type", "application/json")
      .end(JSON.stringify(request.url === "/keys" ? jwks : discovery));
  });

  function token(claims) {
    const parts = [{ alg: "RS256" }, { iss: issuerUrl, exp: Math.floor(Date.now() / 1000) + 600, ...claims }];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${createSign("sha256").update(signed).sign(signer.privateKey, "base64url")}`;
  }
  return { issuerUrl, caCertPem, token, stop };
}
