import { keyId } from "../../../cli/verify/certificates";
import type { InventoryNode } from "../../../components/plan/inventory";
import { lineDigest } from "../../../components/ssh-keys/scripts";
import { ca } from "./fixtures";

/** A fact's fields by its name. `undefined` is a fact that was not observed. */
export type Printed = Record<string, string[] | undefined>;

export const print = (facts: Printed) =>
  [
    "begin",
    ...Object.entries(facts).flatMap(([name, fields]) => (fields ? [[name, ...fields].join("\t")] : [])),
    "end",
  ].join("\n");

/** What the probes print on a sound cluster. */
export const healthyHost = ({ name, role, authorizedKeys }: InventoryNode): Printed => ({
  "serving-key": [`serving-${name}`],
  credential: [`CN=system:node:${name},O=system:nodes`, `client-${name}`],
  "signed-in": ["201"],
  "read-secret": ["403"],
  "list-secrets": ["403"],
  "read-node": ["403"],
  "write-node": ["403"],
  "request-certificate": ["403"],
  "masters-files": ["0"],
  "bootstrap-files": ["0"],
  ...(role === "worker" && { "ca-key-files": ["0"] }),
  ...(authorizedKeys.core && {
    survey: [
      "core",
      "0",
      "account core",
      "file /keys",
      ...authorizedKeys.core.map((line) => `key ${lineDigest(line)}`),
    ],
  }),
  "kubelet-anonymous": ["401"],
  "kubelet-unprivileged": ["403"],
  "kubelet-read-only": ["000", "10255"],
  "kubelet-certificate": ["0"],
  "pod-probe": ["ready"],
  "pods-of-next": ["reached"],
  ...(role === "worker" && { "pods-of-control-plane": ["reached"] }),
  service: ["10.96.0.1", "reached"],
  dns: ["10.96.0.10", "10.96.0.1"],
  member: [`c1 ${name} 0`],
  "edited-files": ["0"],
  "first-expiry": ["2999-01-01 00:00:00Z", "/var/lib/kubelet/pki/serving.crt"],
  ...(role === "control-plane" && {
    "backup-timer": ["active"],
    "last-backup": [new Date().toISOString(), ""],
    "kubelet-authority": ["/etc/kubernetes/pki/ca.crt", keyId(ca.certPem)],
    "double-roots": ["0"],
    "masters-token-files": ["0"],
    "reach-kubelet": ["200"],
    "unentitled-owner": ["403", "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't"],
  }),
});

export const healthyCluster: Printed = {
  "list-nodes": ["200"],
  "stray-nodes": ["0"],
  "missing-nodes": ["0"],
  "unready-nodes": ["0"],
  "skewed-nodes": ["0"],
  "undeclared-node": ["403", "ValidatingAdmissionPolicy 'bulkhead-roster' denied request"],
  "bootstrap-tokens": ["0"],
  "opened-namespaces": ["0"],
  "controller-account": ["200"],
  "owner-reference": ["default", "blocking", "200"],
};
