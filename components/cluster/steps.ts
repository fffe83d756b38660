import * as pulumi from "@pulumi/pulumi";
import type { Step } from "../hosts/host";
import { readScript } from "../hosts/scripts";
import type { ClusterPki } from "../pki/cluster-pki";
import { apiServerFiles, encryptionConfiguration, writingKey } from "../plan/api-server-files";
import { coreBindings } from "../plan/core-bindings";
import { nodeEndpoint } from "../plan/kubeadm";
import { kubeconfig } from "../plan/kubeconfig";
import type { Ledger } from "../plan/ledger";
import type { PlannedNode } from "../plan/nodes";
import type { ClusterSettings } from "../plan/settings";
import * as plan from "../plan/steps";
import { etcdVersion } from "../plan/versions";
import { valueOf } from "../value-of";
import type { Remembered } from "./ledger";
import type { ClusterNode } from "./node";
import { toolkit } from "./toolkit";

type Values = pulumi.Input<Record<string, pulumi.Input<string>>>;

const inSeconds = (milliseconds: number): string => String(Math.floor(milliseconds / 1000));

const merge = (...parts: Values[]): pulumi.Output<Record<string, string>> =>
  pulumi.output(parts).apply((resolved): Record<string, string> => Object.assign({}, ...resolved));

/** Says what each step is sent. A worker's steps hold nothing of another worker's, and no CA key. */
export class Steps {
  private readonly controlPlanes: pulumi.Output<string[]>;
  private readonly notBefore: pulumi.Output<string>;

  constructor(
    private readonly settings: ClusterSettings,
    private readonly pki: ClusterPki,
    private readonly nodes: ClusterNode[],
    private readonly externalEndpoint: pulumi.Input<string | undefined>,
    private readonly ledger: Remembered<Ledger>,
  ) {
    const live = nodes.filter((node) => node.isControlPlane && !node.lost);
    this.controlPlanes = pulumi.all(live.map((node) => node.host.address)).apply((addresses) => addresses.toSorted());
    this.notBefore = pki.etcdCa.validFrom.apply((time) => inSeconds(Date.parse(time)));
  }

  /** For `bulkhead check`, which may run before the cluster has an id. */
  survey(node: ClusterNode): pulumi.Output<Record<string, string>> {
    const identity = pulumi.all([valueOf(this.pki.id), node.planned]);
    return merge(
      identity.apply(([id = "", planned]) => plan.identitySettings(id, planned)),
      this.prepareSettings(node),
      { NOT_BEFORE: inSeconds(Date.now()) },
    );
  }

  prepare(node: ClusterNode): Step {
    const settings = { ...this.prepareSettings(node), NOT_BEFORE: this.notBefore, REVISION: this.revision("prepare") };
    return {
      ...this.step("prepare", 1800, node, settings),
      undo: pulumi
        .all([readScript("steps/reset.sh"), node.lockedOut])
        .apply(([undo, locked]) => (locked ? undefined : undo)),
      files: pulumi.all([node.host.address, this.controlPlanes]).apply(([address, controlPlanes]) => ({
        ...toolkit(node.settings.role),
        ...plan.prepareFiles(this.settings, address, controlPlanes),
        ...(node.isControlPlane && { "images.json": plan.imagesFile(this.settings) }),
      })),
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
    const settings = {
      CONTROL_PLANES: "127.0.0.1",
      ENCRYPTION_KEY: String(this.settings.encryptionKey),
      WRITING_KEY: String(writingKey(this.settings)),
      REVISION: this.revision("admit"),
    };
    const keys = pulumi.all(this.pki.encryptionKeys).apply((all) => JSON.stringify(encryptionConfiguration(all, 0)));
    return {
      ...this.step("admit", 900, node, settings),
      files: merge(this.membershipFiles({ marks: false }), { "encryption.json": keys }),
    };
  }

  /** A worker tries pod traffic with its neighbour, given as a name and an address. */
  node(node: ClusterNode, neighbour: pulumi.Input<string> = ""): Step {
    const { certPem, keyPem } = node.identity.enrolment;
    const enrolment = pulumi.output({
      servers: [{ name: "cluster", endpoint: nodeEndpoint(this.settings) }],
      caCertPem: this.pki.ca.certPem,
      user: { name: "node", certPem, keyPem },
    });
    return {
      ...this.step("node", this.turnSeconds, node, merge(this.nodeSettings(node), { NEIGHBOUR: neighbour })),
      files: merge(this.nodeFiles(node), { "enrolment.conf": enrolment.apply(kubeconfig) }),
    };
  }

  kubelet(node: ClusterNode): Step {
    return { ...this.step("kubelet", this.turnSeconds, node, this.nodeSettings(node)), files: this.kubeletFiles(node) };
  }

  resume(node: ClusterNode): Step {
    return { ...this.step("resume", 600, node, this.nodeSettings(node)), afterReboot: true };
  }

  settle(node: ClusterNode): Step {
    const { corefile } = this.settings.dns;
    const own = { CONTROL_PLANES: "127.0.0.1", REVISION: this.revision("settle") };
    // Any number of nodes may be drained, and each drain has a deadline of its own.
    return {
      ...this.step("settle", 5100, node, { ...plan.settleSettings(this.settings), ...own }),
      files: merge(this.membershipFiles({ marks: true }), corefile ? { Corefile: corefile } : {}),
    };
  }

  private get turnSeconds(): number {
    return 1500 + this.settings.drainTimeoutSeconds;
  }

  private revision(kind: string): pulumi.Output<string> {
    return this.ledger.revisions.apply((revisions) => String(revisions?.[kind] ?? 0));
  }

  private prepareSettings(node: ClusterNode): Record<string, string> {
    return {
      ...plan.prepareSettings(this.settings),
      ETCD_VERSION: node.isControlPlane ? etcdVersion(this.settings) : "",
    };
  }

  private step(id: string, deadlineSeconds: number, node: ClusterNode, settings: Values): Step {
    const identity = pulumi
      .all([this.pki.id, node.planned])
      .apply(([id, planned]) => plan.identitySettings(id, planned));
    return { id, deadlineSeconds, script: readScript(`steps/${id}.sh`), settings: merge(identity, settings) };
  }

  private nodeSettings(node: ClusterNode): Values {
    const own = pulumi
      .all([node.planned, this.ledger.rollout])
      .apply(([planned, rollout]) => ({ ...plan.nodeSettings(this.settings, planned), ROLLOUT: String(rollout) }));
    if (!node.isControlPlane) return own;
    return merge(own, {
      CONTROL_PLANES: this.controlPlanes.apply((addresses) => addresses.join(" ")),
      REVISION: this.ledger.revision.apply(String),
      VALIDITY_HOURS: String(this.settings.certificates.validityHours),
    });
  }

  private kubeletFiles({ identity: { serving } }: ClusterNode): pulumi.Output<Record<string, string>> {
    return merge({
      "ca.crt": this.pki.ca.certPem,
      "serving.crt": serving.certPem,
      "serving.key": serving.keyPem,
    });
  }

  private nodeFiles(node: ClusterNode): Values {
    const { ca, etcdCa, frontProxyCa, serviceAccount, encryptionKeys } = this.pki;
    const own = this.kubeletFiles(node);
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
