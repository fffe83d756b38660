import * as pulumi from "@pulumi/pulumi";
import path from "node:path";
import type { Step } from "../hosts/host";
import { readScript } from "../hosts/scripts";
import type { ClusterPki } from "../pki/cluster-pki";
import { apiServerFiles, encryptionFile, writingKey } from "../plan/api-server-files";
import { coreBindings } from "../plan/core-bindings";
import { nodeEndpoint } from "../plan/kubeadm";
import { kubeconfig } from "../plan/kubeconfig";
import type { PlannedNode } from "../plan/nodes";
import type { ClusterSettings } from "../plan/settings";
import * as plan from "../plan/steps";
import type { ClusterNode } from "./node";

type Values = pulumi.Input<Record<string, pulumi.Input<string>>>;

const toolkits = {
  worker: [
    ...["common", "host", "packages", "runtime", "drain", "kubelet"].map((name) => `lib/${name}.sh`),
    ...["network.sh", "scrub.sh", "containerd-1.toml", "containerd-2.toml"].map((name) => `host/${name}`),
    ...["api", "network"].map((name) => `host/bulkhead-${name}.service`),
  ],
  controlPlane: [
    ...["addons", "control-plane", "control-plane-files", "etcd", "membership", "static-pods"].map(
      (name) => `lib/${name}.sh`,
    ),
    ...["roster", "node-patches"].map((name) => `lib/${name}.jq`),
  ],
};

const merge = (...parts: Values[]): pulumi.Output<Record<string, string>> =>
  pulumi.output(parts).apply((resolved): Record<string, string> => Object.assign({}, ...resolved));

/** Says what each step is sent. A worker's steps hold nothing of another worker's, and no CA key. */
export class Steps {
  private readonly controlPlanes: pulumi.Output<string[]>;

  constructor(
    private readonly settings: ClusterSettings,
    private readonly pki: ClusterPki,
    private readonly nodes: ClusterNode[],
    private readonly externalEndpoint: pulumi.Input<string | undefined>,
    private readonly revision: pulumi.Output<number>,
  ) {
    const live = nodes.filter((node) => node.isControlPlane && !node.lost);
    this.controlPlanes = pulumi.all(live.map((node) => node.host.address)).apply((addresses) => addresses.toSorted());
  }

  prepare(node: ClusterNode): Step {
    const toolkit = [...toolkits.worker, ...(node.isControlPlane ? toolkits.controlPlane : [])];
    return {
      ...this.step("prepare", 1800, node, plan.prepareSettings(this.settings)),
      undo: pulumi
        .all([readScript("steps/reset.sh"), node.lockedOut])
        .apply(([undo, locked]) => (locked ? undefined : undo)),
      files: merge(
        Object.fromEntries(toolkit.map((file) => [path.basename(file), readScript(file)])),
        pulumi
          .all([node.host.address, this.controlPlanes])
          .apply(([address, controlPlanes]) => plan.prepareFiles(this.settings, address, controlPlanes)),
      ),
    };
  }

  found(node: ClusterNode, mayFound: pulumi.Output<boolean>): Step {
    const { restoredFrom = "" } = this.settings;
    const settings = merge(this.nodeSettings(node), { MAY_FOUND: mayFound.apply(String), RESTORED_FROM: restoredFrom });
    return {
      ...this.step("found", 1200, node, settings),
      id: restoredFrom ? `found_${restoredFrom}` : "found",
      files: merge(this.nodeFiles(node)),
      once: true,
    };
  }

  admit(node: ClusterNode): Step {
    const { encryptionKey } = this.settings;
    // The newest key is read, while the one before it is still written with.
    const staged = pulumi
      .all(this.pki.encryptionKeys)
      .apply((keys) => encryptionFile(keys, Math.max(writingKey(this.settings) - 1, 0)));
    return {
      ...this.step("admit", 900, node, { CONTROL_PLANES: "127.0.0.1", ENCRYPTION_KEY: String(encryptionKey) }),
      files: merge(this.membershipFiles({ marks: false }), { "encryption.yaml": staged }),
    };
  }

  node(node: ClusterNode): Step {
    const { certPem, keyPem } = node.identity.enrolment;
    const enrolment = pulumi.output({
      servers: [{ name: "cluster", endpoint: nodeEndpoint(this.settings) }],
      caCertPem: this.pki.ca.certPem,
      user: { name: "node", certPem, keyPem },
    });
    return {
      ...this.step("node", 1500 + this.settings.drainTimeoutSeconds, node, this.nodeSettings(node)),
      files: merge(this.nodeFiles(node), { "enrolment.conf": enrolment.apply(kubeconfig) }),
    };
  }

  resume(node: ClusterNode): Step {
    return { ...this.step("resume", 600, node, this.nodeSettings(node)), afterReboot: true };
  }

  settle(node: ClusterNode): Step {
    const { corefile } = this.settings.dns;
    // Any number of nodes may be drained, and each drain has a deadline of its own.
    return {
      ...this.step("settle", 5100, node, { ...plan.settleSettings(this.settings), CONTROL_PLANES: "127.0.0.1" }),
      files: merge(this.membershipFiles({ marks: true }), corefile ? { Corefile: corefile } : {}),
    };
  }

  private step(id: string, deadlineSeconds: number, node: ClusterNode, settings: Values): Step {
    const identity = pulumi
      .all([this.pki.id, node.planned])
      .apply(([id, planned]) => plan.identitySettings(id, planned));
    return { id, deadlineSeconds, script: readScript(`steps/${id}.sh`), settings: merge(identity, settings) };
  }

  private nodeSettings(node: ClusterNode): Values {
    const own = node.planned.apply((planned) => plan.nodeSettings(this.settings, planned));
    if (!node.isControlPlane) return own;
    return merge(own, {
      CONTROL_PLANES: this.controlPlanes.apply((addresses) => addresses.join(" ")),
      REVISION: this.revision.apply(String),
      VALIDITY_HOURS: String(this.settings.certificates.validityHours),
    });
  }

  private nodeFiles(node: ClusterNode): Values {
    const { ca, etcdCa, frontProxyCa, serviceAccount, encryptionKeys } = this.pki;
    const { serving } = node.identity;
    const own = { "ca.crt": ca.certPem, "serving.crt": serving.certPem, "serving.key": serving.keyPem };
    if (!node.isControlPlane) return own;
    return merge(
      own,
      {
        "ca.key": ca.keyPem,
        "etcd-ca.crt": etcdCa.certPem,
        "etcd-ca.key": etcdCa.keyPem,
        "front-proxy-ca.crt": frontProxyCa.certPem,
        "front-proxy-ca.key": frontProxyCa.keyPem,
        "sa.pub": serviceAccount.publicKeyPem,
        "sa.key": serviceAccount.keyPem,
      },
      pulumi
        .all([node.planned, this.externalEndpoint])
        .apply(([planned, externalEndpoint]) => plan.kubeadmFiles({ ...this.settings, externalEndpoint }, planned)),
      pulumi.all(encryptionKeys).apply((keys) => apiServerFiles(this.settings, keys)),
    );
  }

  private membershipFiles(detail: { marks: boolean }): Values {
    const nodes: pulumi.Output<PlannedNode[]> = pulumi.all(this.nodes.map((node) => node.planned));
    return {
      "declared.json": nodes.apply((planned) => plan.declaredNodes(planned, detail)),
      "core-bindings.json": JSON.stringify(coreBindings),
    };
  }
}
