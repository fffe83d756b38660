import * as pulumi from "@pulumi/pulumi";
import type { ClusterPki } from "../pki/cluster-pki";
import { declaredSettings, stepDigests } from "../plan/declaration";
import { clusterProblems } from "../plan/nodes";
import { refuse } from "../plan/problems";
import type { ClusterSettings } from "../plan/settings";
import { valueOf } from "../value-of";
import type { ClusterNode } from "./node";
import { scriptsDigest } from "./toolkit";

/** The request, field by field, so that a preview that lacks an address or a key can still refuse the rest. */
export function declare(settings: ClusterSettings, pki: ClusterPki, nodes: ClusterNode[]): pulumi.Inputs {
  const { fixed, ...rest } = declaredSettings(settings);
  // Addresses may come from other resources. Every step waits for the ledger, and so for this check.
  const checked = pulumi.all(nodes.map((node) => node.planned)).apply((planned) => {
    refuse(clusterProblems(settings, planned));
    return planned.map((node) => node.address);
  });
  const own = nodes.map((node) => node.settings);
  return {
    ...rest,
    digests: valueOf(pki.serviceAccount.keyPem).then((salt = "") =>
      stepDigests(settings, own, { scripts: scriptsDigest(), salt }),
    ),
    fixed: { ...fixed, pki: pki.id },
    nodes: nodes.map(({ settings: { name, role, incarnation, lost }, authorizedKeys }, index) => ({
      name,
      role,
      address: checked[index],
      incarnation,
      lost,
      accounts: Object.keys(authorizedKeys),
    })),
  };
}
