import { createPrivateKey, hkdfSync } from "node:crypto";

/** A key for Secrets, in base64. A tls key as the source of randomness saves a dependency on a fourth provider. */
export function symmetricKey(pem: string): string {
  const scalar = Buffer.from(createPrivateKey(pem).export({ format: "jwk" }).d!, "base64url");
  return Buffer.from(hkdfSync("sha256", scalar, "", "bulkhead secrets", 32)).toString("base64");
}
