// One module for each kind: the package's index is slow to load.
import { NamespacePatch } from "@pulumi/kubernetes/core/v1/namespacePatch";
import { ServiceAccount } from "@pulumi/kubernetes/core/v1/serviceAccount";
import { ClusterRole } from "@pulumi/kubernetes/rbac/v1/clusterRole";
import { ClusterRoleBinding } from "@pulumi/kubernetes/rbac/v1/clusterRoleBinding";
import { Role } from "@pulumi/kubernetes/rbac/v1/role";
import { RoleBinding } from "@pulumi/kubernetes/rbac/v1/roleBinding";
import * as pulumi from "@pulumi/pulumi";
import { binding, type Subject } from "../plan/bindings";
import { controllerSettingsSchema, planControllerRbac } from "../plan/controller-rbac";
import type { ControllerAccount } from "../plan/inventory";
import { parseOrRefuse } from "../plan/problems";

export interface ControlPlaneControllerRbacArgs {
  /** Where the controller runs. Defaults to Cluster API's, `capi-kubeadm-control-plane-system`. */
  namespace?: string;
  /** Defaults to Cluster API's, `capi-kubeadm-control-plane-manager`. */
  serviceAccount?: string;
  /** Where it may use Secrets: the namespaces of its Cluster objects. Defaults to `["default"]`. */
  secretNamespaces?: string[] | "all";
  /** Creates those of the namespaces that are missing. They are never deleted. Defaults to true. */
  createNamespaces?: boolean;
}

/** A ServiceAccount with the rights that Cluster API's KubeadmControlPlane controller needs. */
export class ControlPlaneControllerRbac extends pulumi.ComponentResource {
  readonly account: ControllerAccount;

  constructor(name: string, args: ControlPlaneControllerRbacArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    const settings = parseOrRefuse(controllerSettingsSchema, args, [name]);
    super("bulkhead:index:ControlPlaneControllerRbac", name, {}, opts);
    const { account, roleName, namespacesToCreate, clusterRules, rulesByNamespace } = planControllerRbac(settings);
    this.account = account;

    const child = { parent: this, deletedWith: opts?.deletedWith };
    // A patch creates a missing namespace, accepts one that exists, and never deletes one with all that it holds.
    const namespaces = namespacesToCreate.map(
      (namespace) => new NamespacePatch(`${name}-${namespace}`, { metadata: { name: namespace } }, child),
    );
    const namespaced = { ...child, dependsOn: namespaces };

    new ServiceAccount(name, { metadata: { namespace: account.namespace, name: account.name } }, namespaced);
    const subject: Subject = { kind: "ServiceAccount", namespace: account.namespace, name: account.name };

    const clusterRole = new ClusterRole(name, { metadata: { name: roleName }, rules: clusterRules }, child);
    new ClusterRoleBinding(name, binding({ name: roleName }, roleName, subject), { ...child, dependsOn: clusterRole });

    for (const [namespace, rules] of rulesByNamespace) {
      const metadata = { namespace, name: roleName };
      const role = new Role(`${name}-${namespace}`, { metadata, rules }, namespaced);
      new RoleBinding(`${name}-${namespace}`, binding(metadata, roleName, subject), { ...child, dependsOn: role });
    }
    this.registerOutputs({});
  }
}
