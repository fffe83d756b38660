import { z } from "zod";
import { type Resource, memoize } from "../../core/resource";
import { type Finding, defineRule } from "../../core/rule";
import { text } from "../../core/values";
import { commandsOf } from "../../read/contents";
import { weaknessOf } from "../../read/pem";
import { flagValue } from "../../shell/arguments";
import { type Certificate, NODES, certificatesOf, keyOf, nodeNameOf, privateKeysOf, tlsKind } from "./certificates";
import { traceCertificates } from "./graph";

/** A certificate that comes without its key is someone else's, as in a trust bundle. */
const ownCertificatesOf = memoize((resource: Resource) =>
  certificatesOf(resource).filter(({ carried, key }) => !carried || (key && privateKeysOf(resource).has(key.id))),
);

function generatedWeakness(program: string, args: string[]): string | undefined {
  if (program === "ssh-keygen" && flagValue(args, "-t") === "rsa")
    return weaknessOf("rsa", Number(flagValue(args, "-b")));
  if (program !== "openssl") return undefined;
  const line = args.join(" ");
  const bits = /\b(?:rsa:|rsa_keygen_bits:)(\d+)/.exec(line)?.[1] ?? (args[0] === "genrsa" ? args.at(-1) : undefined);
  return weaknessOf("rsa", Number(bits), /(?:-name |ec_paramgen_curve:)(\S+)/.exec(line)?.[1]);
}

export const strongKeys = defineRule({
  name: "strong-keys",
  description: "RSA keys have at least 2048 bits, and elliptic curves at least 256.",
  fix: 'Use ECDSA with ecdsaCurve "P256", ED25519, or RSA with at least 2048 bits.',
  severity: "high",
  level: "mandatory",
  *check(resource) {
    const { algorithm, rsaBits, ecdsaCurve, caPrivateKeyPem } = resource.props;
    if (tlsKind(resource) === "PrivateKey") {
      const isEcdsa = text(algorithm)?.toUpperCase() === "ECDSA";
      const weakness = weaknessOf(
        text(algorithm),
        Number(text(rsaBits)),
        isEcdsa ? text(ecdsaCurve ?? "P224") : undefined,
      );
      const note = isEcdsa ? ", which is the provider's default curve" : "";
      if (weakness) yield { cause: `The key is ${weakness}${note}.` };
    }
    const signer = tlsKind(resource) && keyOf(caPrivateKeyPem)?.weakness;
    if (signer) yield { at: "caPrivateKeyPem", cause: `The CA's key is ${signer}.` };
    for (const { at, key } of ownCertificatesOf(resource))
      if (key?.weakness)
        yield { at: at === "subject" ? "privateKeyPem" : at, cause: `The certificate's key is ${key.weakness}.` };
    for (const { at, program, args } of commandsOf(resource, /^(openssl|ssh-keygen)$/)) {
      const weakness = generatedWeakness(program, args);
      if (weakness) yield { at, cause: `${program} makes a key that is ${weakness}.` };
    }
  },
});

/** It can do only what its one node can, so a long life gives an attacker nothing that the node does not. */
function isEnrolment(certificate: Certificate): boolean {
  const { subject, hasHosts, partial } = certificate;
  return !hasHosts && (partial || (nodeNameOf(certificate) !== undefined && subject?.organizations.join() === NODES));
}

/** Charts make these for their webhooks, often with no way to set the life, and only that webhook's caller trusts them. */
const isForService = ({ carried, hosts = [] }: Certificate): boolean =>
  !!carried &&
  hosts.some((host) => host.endsWith(".svc")) &&
  hosts.every((host) => /^(?!kubernetes(\.|$))[\w-]+(\.[\w-]+(\.svc(\.cluster\.local)?)?)?$/.test(host));

function* excessLifetime(certificate: Certificate, maxDays: number): Iterable<Finding> {
  const { at, carried, isCa, hours = 0, clientOnly, subject } = certificate;
  if (isCa || !(hours > maxDays * 24)) return;
  if (clientOnly !== false && (!subject || isEnrolment(certificate))) return;
  yield {
    at: carried ? at : "validityPeriodHours",
    cause: `The certificate lasts ${Math.ceil(hours / 24)} days, and the limit for one that is not a CA is ${maxDays}.`,
    advisory: isForService(certificate),
  };
}

export const certificateLifetime = defineRule({
  name: "certificate-lifetime",
  description: "A leaf certificate lasts at most 398 days, unless it is one node's client certificate.",
  fix: "Lower validityPeriodHours, and set earlyRenewalHours so that an update renews it in time.",
  severity: "medium",
  level: "mandatory",
  options: { maxDays: z.number().positive().default(398) },
  *check(resource, { options }) {
    for (const certificate of ownCertificatesOf(resource)) yield* excessLifetime(certificate, options.maxDays);
  },
  *checkStack(stack, { options }) {
    for (const certificate of traceCertificates(stack))
      for (const finding of excessLifetime(certificate, options.maxDays))
        yield { ...finding, resource: certificate.resource };
  },
});
