import { isIP } from "node:net";
import type { Resource } from "../../core/resource";
import { type Finding, defineRule, quote } from "../../core/rule";
import { type Certificate, MASTERS, NODES, NODE_PREFIX, certificatesOf, nodeNameOf } from "./certificates";

const NODE_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

/** Whether it is a node's identity, or was meant to be. */
function isForNode({ subject, isCa, hasHosts, clientOnly, carried }: Certificate, resource: Resource): boolean {
  const { commonName = "", organizations = [] } = subject ?? {};
  if (isCa || !subject) return false;
  if ([commonName, ...organizations].some((name) => /^system:nodes?(:|$)/i.test(name))) return true;
  // The API server's client for kubelets is not a node, and neither is a plain serving certificate.
  const names = `${commonName} ${carried ? "" : resource.name}`;
  if (/api-?server|\bca\b|bootstrap/i.test(names)) return false;
  if (organizations.includes(MASTERS)) return /kubelet|\b(node|worker|agent)/i.test(names);
  return /kubelet/i.test(names) && !/serv(er|ing)/i.test(names) && (clientOnly ?? hasHosts === false);
}

function* subjectFaults(certificate: Certificate): Iterable<Finding> {
  const { at, subject, partial, hosts = [] } = certificate;
  const { commonName, organizations = [] } = subject ?? {};
  const name = nodeNameOf(certificate);
  const others = organizations.filter((organization) => organization !== NODES && !organization.includes("${"));

  if (others.includes(MASTERS))
    yield { at, cause: `A node certificate is in ${MASTERS}, so whoever takes the node owns the cluster.` };
  else if (others[0] !== undefined)
    yield {
      at,
      cause: `A node certificate has the organization ${quote(others[0])}, and ${NODES} must be its only one.`,
    };
  else if (organizations.length === 0 && !partial)
    yield { at, cause: `A node certificate lacks the organization ${NODES}.` };

  if (commonName === undefined ? partial : commonName.includes("${")) return;
  if (name === undefined || !NODE_NAME.test(name))
    yield { at, cause: `A node certificate has the common name ${quote(commonName ?? "")}, which names no node.` };
  else if (isIP(name) && hosts.some((host) => !isIP(host) && host !== "localhost"))
    yield {
      at,
      cause: `A node certificate names its node by address, ${quote(name)}, but a kubelet registers under its host name.`,
      advisory: true,
    };
}

export const nodeCertificateSubject = defineRule({
  name: "node-certificate-subject",
  description: "A node's certificate names that node, and has no group but system:nodes.",
  fix: `Issue each node a certificate with CN=${NODE_PREFIX}<name> and O=${NODES}.`,
  severity: "critical",
  level: "mandatory",
  cis: ["5.1.7"],
  guarantee: 1,
  *check(resource) {
    for (const certificate of certificatesOf(resource))
      if (isForNode(certificate, resource)) yield* subjectFaults(certificate);
  },
});

export const noMastersCertificate = defineRule({
  name: "no-masters-certificate",
  description: "No standing certificate is in system:masters.",
  fix: "Use a group of your own and bind it to a role, so that RBAC can revoke it.",
  severity: "critical",
  level: "mandatory",
  cis: ["5.1.7"],
  guarantee: 5,
  *check(resource) {
    for (const { at, subject, carried, hours = Infinity } of certificatesOf(resource)) {
      // A short life does not help a tls resource, which the provider issues again whenever it has expired.
      if (!subject?.organizations.includes(MASTERS) || (carried && hours <= 24)) continue;
      const holder = subject.commonName ? `The certificate for ${quote(subject.commonName)}` : "A certificate";
      yield { at, cause: `${holder} is in ${MASTERS}, which passes every check and cannot be revoked.` };
    }
  },
});
