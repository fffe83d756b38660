import { type KeyObject, X509Certificate, createHash, createPrivateKey, createPublicKey } from "node:crypto";
import { createRequire } from "node:module";
import type * as X509 from "@peculiar/x509";
import { texts } from "../core/values";

export interface Key {
  /** The same for a private key and for every certificate and request made from it. */
  id: string;
  /** What is wrong with it, such as "RSA with 1024 bits". */
  weakness?: string;
}

export interface Subject {
  commonName?: string;
  organizations: string[];
}

/** A certificate, or a request for one. */
export interface PemCertificate {
  subject: Subject;
  /** Its DNS names and IP addresses. */
  hosts: string[];
  key: Key;
  /** What only an issued certificate has. */
  issued?: { issuer: string; isCa: boolean; hours: number; expired: boolean; clientOnly: boolean };
}

export interface PemBlock {
  label: string;
  /** Base64, without white space. */
  body: string;
}

/** Finds PEM blocks however they are indented, and inside JSON strings. */
export function pemBlocks(text: string): PemBlock[] {
  if (!text.includes("-----BEGIN ")) return [];
  return [...text.matchAll(/-----BEGIN ([A-Z0-9 ]{1,40})-----([^-]*)-----END /g)]
    .map(([, label = "", body = ""]) => ({ label, body: body.replace(/\\{1,4}[rn]|[\s'"]/g, "") }))
    .filter(({ body }) => /^[A-Za-z0-9+/=]{40,}$/.test(body));
}

export function weaknessOf(algorithm: string | undefined, bits?: number, curve?: string): string | undefined {
  if (/^(rsa|dsa)/i.test(algorithm ?? "") && bits && bits < 2048)
    return `${algorithm!.toUpperCase()} with ${bits} bits`;
  const size = /^(?:P-?|secp|prime)(\d{3})/i.exec(curve ?? "")?.[1];
  return size && Number(size) < 256 ? `ECDSA on P${size}` : undefined;
}

function describeKey(key: KeyObject): Key {
  const { modulusLength, namedCurve } = key.asymmetricKeyDetails ?? {};
  return {
    id: createHash("sha256")
      .update(key.export({ type: "spki", format: "der" }))
      .digest("hex"),
    weakness: weaknessOf(key.asymmetricKeyType, modulusLength, namedCurve),
  };
}

const CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";

function readCertificate(der: Buffer): PemCertificate {
  const certificate = new X509Certificate(der);
  const { subject } = certificate.toLegacyObject();
  const [from, to] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
  return {
    subject: { commonName: texts(subject?.CN).at(-1), organizations: texts(subject?.O) },
    hosts: certificate.subjectAltName?.split(", ").map((name) => name.slice(name.indexOf(":") + 1)) ?? [],
    key: describeKey(certificate.publicKey),
    issued: {
      issuer: certificate.issuer,
      isCa: certificate.ca,
      hours: (to - from) / 3_600_000,
      expired: to < Date.now(),
      clientOnly: certificate.keyUsage?.join() === CLIENT_AUTH,
    },
  };
}

function readRequest(der: Buffer): PemCertificate {
  // Loaded late: it is slow to load, and a first preview has no request to read.
  const x509 = createRequire(__filename)("@peculiar/x509") as typeof X509;
  const { subjectName, publicKey, extensions } = new x509.Pkcs10CertificateRequest(der);
  const names = extensions.find((extension) => extension instanceof x509.SubjectAlternativeNameExtension)?.names;
  return {
    subject: { commonName: subjectName.getField("CN").at(-1), organizations: subjectName.getField("O") },
    hosts: names?.items.map(({ value }) => value) ?? [],
    key: describeKey(createPublicKey({ key: Buffer.from(publicKey.rawData), type: "spki", format: "der" })),
  };
}

/** Reads each block once, since every node is sent the same CA. A damaged block gives nothing. */
function cached<T>(read: (block: PemBlock) => T | undefined): (block: PemBlock) => T | undefined {
  const results = new Map<string, T | undefined>();
  return (block) => {
    try {
      if (!results.has(block.body)) results.set(block.body, read(block));
    } catch {
      results.set(block.body, undefined);
    }
    return results.get(block.body);
  };
}

export const certificateIn = cached(({ label, body }) => {
  if (label.endsWith("CERTIFICATE REQUEST")) return readRequest(Buffer.from(body, "base64"));
  return label === "CERTIFICATE" ? readCertificate(Buffer.from(body, "base64")) : undefined;
});

export const privateKeyIn = cached(({ label, body }) => {
  if (!/^((RSA|EC|DSA) )?PRIVATE KEY$/.test(label)) return undefined;
  return describeKey(createPublicKey(createPrivateKey(`-----BEGIN ${label}-----\n${body}\n-----END ${label}-----`)));
});
