// What an `up` restarts. Its steps' payloads are secret, so this goes by which steps run and which settings changed.
import { keyOf } from "../../../components/plan/problems";
import { changing } from "./change";
import type { ClusterDiff, NodeDiff } from "./nodes";
import { type Edit, type Edits, isUnder } from "./settings";
import { rotatesTrust } from "./trust";

export type Likelihood = "will" | "may" | undefined;

const words = (text: string): string[] => text.trim().split(/\s+/);

/** The settings whose change restarts each program. */
const causes = {
  kubelet: words("kubelet repair restoredFrom hardening.seccompDefault hardening.pidLimit hardening.modernTls"),
  containerd: words("httpProxy imageRepository containerd.restrictOomScoreAdj"),
  etcd: words("etcd imageRepository"),
  apiServer: words(`
    apiServer oidc audit externalEndpoint encryptionKey trust hardening.encryptSecrets hardening.auditLog
    hardening.restrictAnonymous hardening.podSecurity hardening.modernTls hardening.denyExternalIPs
    hardening.disableProfiling hardening.shortLivedTokens`),
  "the controller manager": words("controllerManager"),
  "the scheduler": words("scheduler"),
  "kube-proxy": words("kubeProxy imageRepository"),
  CoreDNS: words("dns.imageTag imageRepository"),
};

/** These leave etcd and the API server alone. Any setting that is in neither list may restart them. */
const sparingTheApi = words(`
  access addons adminKubeconfig allowSshLockout allowWorkerRemoval azure backup certificates containerd
  controlPlaneController controllerManager dns drainTimeoutSeconds hardening.pidLimit hardening.seccompDefault httpProxy
  ignorePreflightErrors kubeProxy kubelet maxUnavailable networkPolicy packages podNetwork pools protect proxyUrl reboot
  registries registryMirrors scheduler`);

const strongest = (...all: (Likelihood | false)[]): Likelihood =>
  (["will", "may"] as const).find((likelihood) => all.includes(likelihood));

const edited = (edits: Edit[] = [], keys: string[]): Likelihood =>
  strongest(
    ...edits.map(({ path, unsure }) => {
      const matches = keys.some((key) => isUnder(path, key) || (unsure && isUnder(key, path)));
      return matches && (unsure ? "may" : "will");
    }),
  );

export class Restarts {
  constructor(
    private readonly cluster: ClusterDiff,
    /** The nodes that were members and stay so. */
    private readonly staying: NodeDiff[],
    private readonly edits: Edits | undefined,
  ) {}

  kubelet(node: NodeDiff): Likelihood {
    if (!changing(node.steps.kubelet ?? node.steps.node)) return undefined;
    const certain = node.renewed || rotatesTrust(this.cluster.before, this.cluster.after);
    const known = strongest(certain && "will", edited(this.edits?.cluster, causes.kubelet), this.ofPool(node));
    return known ?? (this.isUnclear || (this.differs("restart") && !this.containerd(node)) ? "may" : undefined);
  }

  containerd(node: NodeDiff): Likelihood {
    return changing(node.steps.node) ? edited(this.edits?.cluster, causes.containerd) : undefined;
  }

  get etcd(): Likelihood {
    const { before, after } = this.cluster;
    const reboots = after?.reboot !== before?.reboot && after?.reboot !== "";
    const upgrades = after?.kubernetesVersion !== before?.kubernetesVersion;
    return this.onControlPlanes(
      (reboots || rotatesTrust(before, after)) && "will",
      edited(this.edits?.cluster, causes.etcd),
      (upgrades || this.isUnclear) && "may",
    );
  }

  get apiServer(): Likelihood {
    const { before, after } = this.cluster;
    const renewed = this.staying.some((node) => node.role === "control-plane" && node.renewed);
    const unlisted = this.edits?.cluster.some(({ path }) => !sparingTheApi.some((key) => isUnder(path, key)));
    return this.onControlPlanes(
      (renewed || after?.kubernetesVersion !== before?.kubernetesVersion) && "will",
      edited(this.edits?.cluster, causes.apiServer),
      this.etcd,
      unlisted && "may",
    );
  }

  /** Those whose restart disturbs little. */
  get others(): string[] {
    const names = ["the controller manager", "the scheduler", "kube-proxy", "CoreDNS"] as const;
    return names.filter((name) => edited(this.edits?.cluster, causes[name]) === "will");
  }

  private onControlPlanes(...reasons: (Likelihood | false)[]): Likelihood {
    const runs = this.staying.some(({ role, steps }) => role === "control-plane" && changing(steps.node));
    return runs ? strongest(...reasons) : undefined;
  }

  private ofPool({ name }: NodeDiff): Likelihood {
    const { edits } = this;
    if (edited(edits?.byNode.get(name), ["pool"])) return "may";
    const pool = this.cluster.settings[1]?.nodes[name]?.pool;
    if (pool === undefined) return undefined;
    if (pool.startsWith('"')) return edited(edits?.cluster, [keyOf(["pools", JSON.parse(pool), "kubelet"])]);
    return edited(edits?.cluster, ["pools"]) && "may";
  }

  private differs(digest: string): boolean {
    return this.cluster.before?.digests?.[digest] !== this.cluster.after?.digests?.[digest];
  }

  /** New scripts restart what comes out different, and an `up` that failed may have left any change half made. */
  private get isUnclear(): boolean {
    const { before, asked, settings } = this.cluster;
    const halfMade =
      asked?.configuration !== before?.configuration || asked?.digests?.restart !== before?.digests?.restart;
    return !this.edits || settings[0]?.scripts !== settings[1]?.scripts || halfMade;
  }
}
