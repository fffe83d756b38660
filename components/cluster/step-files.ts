import * as pulumi from "@pulumi/pulumi";
import { bundle } from "../hosts/bundle";
import type { ClusterPki } from "../pki/cluster-pki";
import { apiServerFiles } from "../plan/api-server-files";
import { coreBindings } from "../plan/core-bindings";
import { nodeEndpoint } from "../plan/kubeadm";
import { kubeconfig } from "../plan/kubeconfig";
import type { PlannedNode } from "../plan/nodes";
import * as plan from "../plan/steps";
import type { Settings } from "./declaration";
import type { ClusterNode } from "./node";

export type Values = pulumi.Input<Record<string, pulumi.Input<string>>>;
type Files = pulumi.Output<Record<string, string>>;

export const merge = (...parts: Values[]): Files =>
  pulumi.output(parts).apply((resolved): Record<string, string> => Object.assign({}, ...resolved));

const servingFiles = <Pem>(ca: Pem, cert: Pem, key: Pem): Record<string, Pem> => ({
  "ca.crt": ca,
  "serving.crt": cert,
  "serving.key": key,
});

interface StepFilesArgs extends Settings {
  pki: ClusterPki;
  nodes: ClusterNode[];
  externalEndpoint: pulumi.Input<string | undefined>;
}

/** The files that each step finds in its working directory. */
export class StepFiles {
  private readonly cluster: pulumi.Output<{ endpoint: string; caCertPem: string }>;

  constructor(
    private readonly args: StepFilesArgs,
    private readonly controlPlanes: pulumi.Output<string[]>,
  ) {
    this.cluster = pulumi.output({ endpoint: args.forNodes.apply(nodeEndpoint), caCertPem: args.pki.ca.certPem });
  }

  prepare(node: ClusterNode): Files {
    return pulumi
      .all([this.args.forNodes, node.host.address, this.controlPlanes])
      .apply(([settings, address, controlPlanes]): Record<string, string> => ({
        ...bundle().files,
        ...plan.prepareFiles(settings, address, controlPlanes),
        ...(node.isControlPlane && { "images.json": plan.imagesFile(settings) }),
      }));
  }

  kubelet({ identity: { serving } }: ClusterNode): Files {
    return merge(servingFiles(this.args.pki.ca.certPem, serving.certPem, serving.keyPem));
  }

  found(node: ClusterNode): Files {
    return merge(this.kubelet(node), ...this.controlPlaneFiles(node));
  }

  node(node: ClusterNode): Files {
    const { enrolment, serving } = node.identity;
    const own = pulumi
      .all([this.cluster, enrolment.certPem, enrolment.keyPem, serving.certPem, serving.keyPem])
      .apply(([{ endpoint, caCertPem }, certPem, keyPem, servingCert, servingKey]): Record<string, string> => {
        const user = { name: "node", certPem, keyPem };
        const config = kubeconfig({ servers: [{ name: "cluster", endpoint }], caCertPem, user });
        return { ...servingFiles(caCertPem, servingCert, servingKey), "enrolment.conf": config };
      });
    return node.isControlPlane ? merge(own, ...this.controlPlaneFiles(node)) : own;
  }

  membership(detail: { marks: boolean }): Values {
    const nodes: pulumi.Output<PlannedNode[]> = pulumi.all(this.args.nodes.map((node) => node.planned));
    return {
      "declared.json": nodes.apply((planned) => plan.declaredNodes(planned, detail)),
      "core-bindings.json": JSON.stringify(coreBindings),
    };
  }

  keys(node: ClusterNode): Files {
    const allowLockout = this.args.settings.allowSshLockout || node.lost;
    return pulumi
      .all([node.authorizedKeys ?? {}, node.logins])
      .apply(([accounts, logins]) => plan.keyFiles(node.name, accounts, logins, allowLockout));
  }

  private controlPlaneFiles(node: ClusterNode): Values[] {
    const { pki, forControlPlanes, externalEndpoint } = this.args;
    const { ca, etcdCa, frontProxyCa, serviceAccount, encryptionKeys } = pki;
    return [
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
        .all([forControlPlanes, node.planned, externalEndpoint])
        .apply(([settings, planned, externalEndpoint]) =>
          plan.kubeadmFiles({ ...settings, externalEndpoint }, planned),
        ),
      pulumi.all([forControlPlanes, encryptionKeys]).apply(([settings, keys]) => apiServerFiles(settings, keys)),
    ];
  }
}
