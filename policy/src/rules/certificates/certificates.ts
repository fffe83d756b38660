import { type Resource, memoize } from "../../core/resource";
import { UNKNOWN, dig, holdsUnknown, isTrue, list, text, texts } from "../../core/values";
import { commandsOf, contentsOf, objectsOf } from "../../read/contents";
import { type Key, type Subject, certificateIn, pemBlocks, privateKeyIn } from "../../read/pem";
import { flagValue, flagValues, kubeadmWords } from "../../shell/arguments";

/** A certificate that a resource requests, issues or carries. What is not known is left out. */
export interface Certificate {
  at?: string;
  subject?: Subject;
  /** Some of the subject is not known yet, so what it lacks proves nothing. */
  partial?: boolean;
  hosts?: string[];
  hasHosts?: boolean;
  key?: Key;
  isCa?: boolean;
  hours?: number;
  clientOnly?: boolean;
  /** It is finished PEM, which nothing in the stack issues again. */
  carried?: boolean;
}

export const NODE_PREFIX = "system:node:";
export const NODES = "system:nodes";
export const MASTERS = "system:masters";

export const tlsKind = ({ type }: Resource): string | undefined => /^tls:index(?:\/\w+)?:(\w+)$/.exec(type)?.[1];

export function nodeNameOf({ subject }: Certificate): string | undefined {
  return subject?.commonName?.startsWith(NODE_PREFIX) ? subject.commonName.slice(NODE_PREFIX.length) : undefined;
}

export function keyOf(pem: unknown): Key | undefined {
  return pemBlocks(text(pem) ?? "").map(privateKeyIn)[0];
}

function requested({ props }: Resource): Certificate {
  // Before version 5 the provider took a list of subjects.
  const subject = list(props.subject ?? props.subjects)[0];
  const [commonName, organization] = [dig(subject, "commonName"), dig(subject, "organization")];
  const hosts = [props.dnsNames, props.ipAddresses].flatMap(list);
  return {
    at: "subject",
    subject: { commonName: text(commonName), organizations: texts(organization) },
    partial: holdsUnknown([commonName, organization]),
    hosts: hosts.includes(UNKNOWN) ? undefined : texts(hosts),
    hasHosts: hosts.length > 0,
    key: keyOf(props.privateKeyPem),
  };
}

function terms({ props }: Resource): Certificate {
  const uses = texts(props.allowedUses).map((use) => use.toLowerCase());
  const otherUse = (use: string): boolean =>
    !/^(client_auth|digital_signature|key_(encipherment|agreement))$/.test(use);
  return {
    isCa: isTrue(props.isCaCertificate) || props.isCaCertificate === UNKNOWN,
    hours: Number(text(props.validityPeriodHours)),
    clientOnly: holdsUnknown(props.allowedUses) ? undefined : uses.includes("client_auth") && !uses.some(otherUse),
  };
}

/** The certificate that a resource of the tls provider stands for. */
export const issuedBy = memoize((resource: Resource): Certificate | undefined => {
  const kind = tlsKind(resource);
  if (kind === "CertRequest") return requested(resource);
  if (kind === "SelfSignedCert") return { ...requested(resource), ...terms(resource) };
  if (kind !== "LocallySignedCert") return undefined;
  const request = pemBlocks(text(resource.props.certRequestPem) ?? "").map(certificateIn)[0];
  return { at: "certRequestPem", ...request, hasHosts: request && request.hosts.length > 0, ...terms(resource) };
});

function* carriedBy(resource: Resource): Iterable<Certificate> {
  const seen = new Set<string>();
  for (const { at, text: content } of contentsOf(resource).texts)
    for (const block of pemBlocks(content)) {
      const found = seen.has(block.body) ? undefined : certificateIn(block);
      seen.add(block.body);
      if (found && !found.issued?.expired)
        yield { at, ...found, ...found.issued, hasHosts: found.hosts.length > 0, carried: true };
    }
}

function* madeByScripts(resource: Resource): Iterable<Certificate> {
  for (const { at, program, args } of commandsOf(resource, /^(openssl|kubeadm)$/)) {
    const name = program === "openssl" ? flagValue(args, "-subj") : undefined;
    const field = (key: string): string[] => flagValues(name?.split("/").map((part) => part.trim()) ?? [], key);
    if (name)
      yield {
        at,
        subject: { commonName: field("CN").at(-1), organizations: field("O") },
        partial: name.includes("${"),
      };
    if (program === "kubeadm" && kubeadmWords(args).includes("kubeconfig")) {
      const organizations = flagValues(args, "--org").flatMap((value) => value.split(","));
      yield { at, subject: { commonName: flagValue(args, "--client-name"), organizations }, partial: true };
    }
  }
}

function* madeByCertManager(resource: Resource): Iterable<Certificate> {
  for (const { at, kind, value } of objectsOf(resource)) {
    if (kind !== "Certificate" || !text(value.apiVersion)?.startsWith("cert-manager.io/")) continue;
    const [commonName, organizations] = [
      dig(value, "spec", "commonName"),
      dig(value, "spec", "subject", "organizations"),
    ];
    const subject = { commonName: text(commonName), organizations: texts(organizations) };
    yield { at, subject, partial: holdsUnknown([commonName, organizations]) };
  }
}

export const certificatesOf = memoize((resource: Resource): Certificate[] => {
  if (tlsKind(resource)) return [issuedBy(resource) ?? []].flat();
  return [...carriedBy(resource), ...madeByScripts(resource), ...madeByCertManager(resource)];
});

/** The private keys anywhere in a resource, by id. */
export const privateKeysOf = memoize((resource: Resource): Set<string> => {
  const blocks = contentsOf(resource).texts.flatMap(({ text: content }) => pemBlocks(content));
  return new Set(blocks.flatMap((block) => privateKeyIn(block)?.id ?? []));
});
