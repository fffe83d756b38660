import * as x509 from "@peculiar/x509";
import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Properties } from "../framework";
import { generated } from "./generated";
import { alternativeNames, namesIn, namesSchema, subjectName } from "./names";
import { readSigner, type Signer } from "./signer";
import { usageExtensions, usagesSchema } from "./usages";

const termsSchema = z.strictObject({
  allowedUses: usagesSchema,
  validityPeriodHours: z.int().min(0),
  earlyRenewalHours: z.int().min(0).optional(),
  isCaCertificate: z.boolean().optional(),
  setSubjectKeyId: z.boolean().optional(),
});
type Terms = z.infer<typeof termsSchema>;

const defaults = { earlyRenewalHours: 0, isCaCertificate: false, setSubjectKeyId: false };
const computed = ["certPem", "validityStartTime", "validityEndTime"];

interface Parties {
  subject: x509.Name;
  names: z.infer<typeof namesSchema>;
  publicKey: x509.PublicKey;
  signer: Signer;
  /** Left out, the certificate signs itself. */
  issuer?: x509.X509Certificate;
}

export const selfSignedCert = generated({
  schema: termsSchema.extend({ ...namesSchema.shape, privateKeyPem: z.string() }),
  defaults,
  computed: [...computed, "keyAlgorithm"],
  async generate(inputs) {
    const signer = await readSigner(inputs.privateKeyPem);
    const publicKey = new x509.PublicKey(signer.publicKey);
    const { id, outputs } = await issue(inputs, { subject: subjectName(inputs), names: inputs, publicKey, signer });
    return { id, outputs: { ...outputs, keyAlgorithm: signer.keyAlgorithm } };
  },
});

/** As upstream, it believes whatever the request says and does not check the request's signature. */
export const locallySignedCert = generated({
  schema: termsSchema.extend({ certRequestPem: z.string(), caCertPem: z.string(), caPrivateKeyPem: z.string() }),
  defaults,
  computed: [...computed, "caKeyAlgorithm"],
  async generate(inputs) {
    const request = new x509.Pkcs10CertificateRequest(firstBlock(inputs.certRequestPem, "CERTIFICATE REQUEST"));
    const issuer = new x509.X509Certificate(firstBlock(inputs.caCertPem, "CERTIFICATE"));
    const signer = await readSigner(inputs.caPrivateKeyPem);
    if (!signer.publicKey.equals(Buffer.from(issuer.publicKey.rawData))) {
      throw new Error("Failed to create certificate: x509: provided PrivateKey doesn't match parent's PublicKey");
    }
    const names = namesIn(request.extensions.find((found) => found instanceof x509.SubjectAlternativeNameExtension));
    const parties = { subject: request.subjectName, names, publicKey: request.publicKey, signer, issuer };
    const { id, outputs } = await issue(inputs, parties);
    return { id, outputs: { ...outputs, caKeyAlgorithm: signer.keyAlgorithm } };
  },
});

async function issue(terms: Terms, parties: Parties): Promise<{ id: string; outputs: Properties }> {
  const { subject, names, publicKey, signer, issuer } = parties;
  const nameless = subject.toString() === "";
  if (terms.isCaCertificate && nameless) throw new Error("Invalid certificate subject: a CA must have a subject");
  const issuerKeyId = issuer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const namesAnother = issuer?.subject !== subject.toString();

  // No backdating: a host whose clock is behind sees a certificate that is not yet valid.
  const notBefore = new Date();
  const notAfter = new Date(notBefore.getTime() + terms.validityPeriodHours * 3_600_000);
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: randomBytes(16).toString("hex"),
    subject,
    issuer: issuer?.subjectName ?? subject,
    notBefore,
    notAfter,
    publicKey,
    signingKey: signer.keys.privateKey,
    signingAlgorithm: signer.algorithm,
    extensions: [
      ...usageExtensions(terms.allowedUses),
      new x509.BasicConstraintsExtension(terms.isCaCertificate ?? false, undefined, true),
      ...(terms.isCaCertificate || terms.setSubjectKeyId
        ? [await x509.SubjectKeyIdentifierExtension.create(publicKey)]
        : []),
      ...(issuerKeyId && namesAnother ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
      ...alternativeNames(names, nameless),
    ],
  });
  return {
    id: BigInt(`0x${certificate.serialNumber}`).toString(),
    outputs: {
      certPem: `${certificate.toString("pem")}\n`,
      validityStartTime: notBefore.toISOString(),
      validityEndTime: notAfter.toISOString(),
      readyForRenewal: false,
    },
  };
}

function firstBlock(pem: string, type: string): ArrayBuffer {
  const [block] = x509.PemConverter.decodeWithHeaders(pem);
  if (block?.type !== type) throw new Error(`Failed to parse PEM: the first block is not a ${type}`);
  return block.rawData;
}
