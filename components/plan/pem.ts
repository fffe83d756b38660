import { createPrivateKey, X509Certificate } from "node:crypto";
import { z } from "zod";
import { pem } from "./fields";

/** Rewrites the user's PEM, because the tls provider misses a change to one with CRLF or stray text. */
export const authoritySchema = z
  .strictObject({ certPem: pem, keyPem: pem })
  .transform(({ certPem, keyPem }, context) => {
    try {
      const cert = new X509Certificate(certPem);
      const key = createPrivateKey(keyPem);
      if (!cert.ca) context.addIssue("certPem is not a CA's certificate. Give the CA's own.");
      if (!cert.checkPrivateKey(key)) context.addIssue("keyPem is not certPem's key. Give the pair.");
      if (!["rsa", "ec"].includes(key.asymmetricKeyType ?? "")) context.addIssue("kubeadm needs an RSA or ECDSA key.");
      return { certPem: cert.toString(), keyPem: key.export({ type: "pkcs8", format: "pem" }).toString() };
    } catch {
      context.addIssue("Give the contents of a PEM certificate and of its unencrypted PEM key.");
      return z.NEVER;
    }
  });

/** One certificate or several, without whatever else the text holds, which might be a key. */
export const certificatesPem = pem.transform((given, context) => {
  try {
    const blocks = given.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [given];
    return blocks.map((block) => new X509Certificate(block).toString()).join("");
  } catch {
    context.addIssue("Give the contents of a PEM certificate, not its path.");
    return z.NEVER;
  }
});
