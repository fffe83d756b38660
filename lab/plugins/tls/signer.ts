import { createPrivateKey, createPublicKey, webcrypto, type KeyObject } from "node:crypto";
import { notImplemented } from "../framework";

export interface Signer {
  keyAlgorithm: "RSA" | "ECDSA" | "ED25519";
  algorithm: { name: string; hash?: string; namedCurve?: string };
  keys: webcrypto.CryptoKeyPair;
  /** SubjectPublicKeyInfo, in DER. */
  publicKey: Buffer;
}

/** Go pairs each curve with a hash of its size. WebCrypto has no P-224. */
const curves: Record<string, { namedCurve: string; hash: string }> = {
  prime256v1: { namedCurve: "P-256", hash: "SHA-256" },
  secp384r1: { namedCurve: "P-384", hash: "SHA-384" },
  secp521r1: { namedCurve: "P-521", hash: "SHA-512" },
};

export async function readSigner(pem: string): Promise<Signer> {
  const type = /-----BEGIN (.*?)-----/.exec(pem)?.[1] ?? "";
  if (!/^(RSA |EC )?PRIVATE KEY$/.test(type) || pem.includes("ENCRYPTED")) {
    throw new Error("Failed to parse private key PEM: expected an unencrypted PKCS#1, SEC1 or PKCS#8 key");
  }
  const key = createPrivateKey(pem);
  const { keyAlgorithm, algorithm } = algorithmsOf(key);
  const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
  const pkcs8 = key.export({ type: "pkcs8", format: "der" });
  const keys = {
    privateKey: await webcrypto.subtle.importKey("pkcs8", pkcs8, algorithm, false, ["sign"]),
    publicKey: await webcrypto.subtle.importKey("spki", publicKey, algorithm, true, ["verify"]),
  };
  return { keyAlgorithm, algorithm, keys, publicKey };
}

function algorithmsOf(key: KeyObject): Pick<Signer, "keyAlgorithm" | "algorithm"> {
  const type = key.asymmetricKeyType;
  if (type === "rsa") return { keyAlgorithm: "RSA", algorithm: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" } };
  if (type === "ed25519") return { keyAlgorithm: "ED25519", algorithm: { name: "Ed25519" } };
  const curve = key.asymmetricKeyDetails?.namedCurve ?? String(type);
  if (!curves[curve]) throw new Error(notImplemented(`signing with a ${curve} key`));
  return { keyAlgorithm: "ECDSA", algorithm: { name: "ECDSA", ...curves[curve] } };
}
