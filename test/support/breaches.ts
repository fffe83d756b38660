import type { BlastReport } from "../../cli/blast-radius/report";
import type { Inventory } from "../../components/plan/inventory";
import { execOnHost } from "../../lab";
import type { TestCluster } from "./cluster";
import { sshKeyPair } from "./ssh-key-pair";

/** A way to break a guarantee by hand, on a lab cluster with two workers, a controller and a managed account. */
export interface Breach {
  guarantee: number;
  what: string;
  /** The checks that must fail. No other may. */
  trips: string[];
  breach(cluster: TestCluster): Promise<unknown>;
  mend(cluster: TestCluster): Promise<unknown>;
}

const inventories = new WeakMap<TestCluster, Inventory>();

async function inventoryOf(cluster: TestCluster) {
  if (!inventories.has(cluster)) inventories.set(cluster, (await cluster.outputs()).inventory);
  return inventories.get(cluster);
}

/** Runs Bash on the nth node of a role. On a control plane, kubectl is its administrator. */
async function on(cluster: TestCluster, role: string, nth: number, script: string, input?: string) {
  const { name } = (await inventoryOf(cluster)).nodes.filter((node) => node.role === role)[nth];
  const command = ["bash", "-ec", `export KUBECONFIG=/etc/kubernetes/admin.conf; ${script}`];
  const { exitCode, stdout, stderr } = await execOnHost(name, command, { input });
  if (exitCode !== 0) throw new Error(`On ${name}, \`${script}\` gave ${exitCode}: ${stderr}`);
  return stdout;
}

const onControlPlane = (script: string) => (cluster: TestCluster) => on(cluster, "control-plane", 0, script);
const onWorker = (script: string) => (cluster: TestCluster) => on(cluster, "worker", 0, script);

async function enrolmentKeyOfWorker(cluster: TestCluster) {
  const { enrolmentPublicKeyPem } = (await inventoryOf(cluster)).nodes.find(({ role }) => role === "worker");
  const { resources } = JSON.parse((await cluster.stack.run(["stack", "export", "--show-secrets"])).stdout).deployment;
  const { outputs } = resources.find(
    ({ outputs }) => outputs?.publicKeyPem === enrolmentPublicKeyPem && outputs.privateKeyPem,
  );
  return JSON.parse(outputs.privateKeyPem.plaintext);
}

/** Rewrites the verbs of the controller's rule for Secrets with a jq expression. */
const editSecretVerbs = (edit: string) => async (cluster: TestCluster) => {
  const { namespace, name, secretNamespaces } = (await inventoryOf(cluster)).controller;
  const kind = secretNamespaces === "all" ? "clusterrole" : `-n ${secretNamespaces[0]} role`;
  const role = `${kind}/bulkhead:${namespace}:${name}`;
  const patch = `{rules} | (.rules[] | select(.resources == ["secrets"]).verbs) |= ${edit}`;
  // Under the manager that owns the rules, so that Pulumi can still apply them afterwards.
  return onControlPlane(`role=$(kubectl get ${role} -o json --show-managed-fields)
    kubectl patch ${role} --type merge -p "$(jq -c '${patch}' <<<"$role")" \\
      --field-manager "$(jq -r '.metadata.managedFields[0].manager' <<<"$role")"`)(cluster);
};

const inManagedHome = (script: string) => async (cluster: TestCluster) => {
  const [account] = Object.keys(
    (await inventoryOf(cluster)).nodes.find(({ role }) => role === "worker").authorizedKeys,
  );
  return onWorker(`cd ~${account}; ${script}`)(cluster);
};

const clientPem = "/var/lib/kubelet/pki/kubelet-client-current.pem";
const rosterActions = (action: string) =>
  onControlPlane(`kubectl patch validatingadmissionpolicybinding bulkhead-roster --type merge \\
    -p '{"spec": {"validationActions": ["${action}"]}}'`);

export const breaches: Breach[] = [
  {
    guarantee: 1,
    what: "one worker has another's certificate",
    trips: ["distinct-keys", "node-subjects"],
    // The kubelet keeps the one that it has loaded.
    breach: async (cluster) =>
      on(
        cluster,
        "worker",
        1,
        `mv ${clientPem}{,.own}; cat >${clientPem}`,
        await onWorker(`cat ${clientPem}`)(cluster),
      ),
    mend: (cluster) => on(cluster, "worker", 1, `mv ${clientPem}{.own,}`),
  },
  {
    guarantee: 1,
    what: "nodes may read one namespace's Secrets",
    trips: ["node-secrets"],
    breach: onControlPlane("kubectl -n kube-public create rolebinding breach --clusterrole edit --group system:nodes"),
    mend: onControlPlane("kubectl -n kube-public delete rolebinding breach"),
  },
  {
    guarantee: 1,
    what: "the roster only warns",
    trips: ["roster"],
    breach: rosterActions("Warn"),
    mend: rosterActions("Deny"),
  },
  {
    guarantee: 2,
    what: "an enrolment key is left on a host, and a bootstrap token in the cluster",
    trips: ["bootstrap-tokens", "bootstrap-files"],
    breach: async (cluster) => {
      await on(cluster, "worker", 0, "base64 -w 0 >/var/tmp/notes", await enrolmentKeyOfWorker(cluster));
      await onControlPlane("kubeadm token create breach.0123456789abcdef")(cluster);
    },
    mend: async (cluster) => {
      await onWorker("rm /var/tmp/notes")(cluster);
      await onControlPlane("kubeadm token delete breach")(cluster);
    },
  },
  {
    guarantee: 3,
    what: "the controller may not delete Secrets",
    trips: ["controller-rights"],
    breach: editSecretVerbs('. - ["delete"]'),
    mend: editSecretVerbs('. + ["delete"]'),
  },
  {
    guarantee: 4,
    what: "a key is added to authorized_keys2",
    trips: ["authorized-keys"],
    breach: inManagedHome(
      `mkdir -p .ssh; echo '${sshKeyPair().publicKey}' >.ssh/authorized_keys2; chmod 644 .ssh/authorized_keys2`,
    ),
    mend: inManagedHome("rm .ssh/authorized_keys2"),
  },
  {
    guarantee: 5,
    what: "a system:masters kubeconfig is in a home directory",
    trips: ["masters-files"],
    breach: onControlPlane(`mkdir -p /home/breach/.kube
      kubeadm kubeconfig user --org system:masters --client-name breach --validity-period 10m >/home/breach/.kube/config`),
    mend: onControlPlane("rm -r /home/breach"),
  },
];

/** What a rotation of trust leaves on a control plane until its last stage. The API server is not restarted for it. */
export const unfinishedRotation = {
  breach: onControlPlane("cd /etc/kubernetes/pki; cp -p sa.pub /run/sa.pub; openssl pkey -in ca.key -pubout >>sa.pub"),
  mend: onControlPlane("cat /run/sa.pub >/etc/kubernetes/pki/sa.pub; rm /run/sa.pub"),
};

/** A way to break the pod network by hand, and what `verify` must say of it. */
export type TrafficBreach = Omit<Breach, "guarantee"> & { says: RegExp };

const firewall = (chain: string) => ({
  breach: onWorker(`nft -f - <<<"table ip breach { chain breach { ${chain}; }; }"`),
  mend: onWorker("nft delete table ip breach"),
});
const dnsSelector = (app: string) =>
  onControlPlane(`kubectl -n kube-system patch service kube-dns -p '{"spec": {"selector": {"k8s-app": "${app}"}}}'`);

export const trafficBreaches: TrafficBreach[] = [
  {
    what: "a worker's firewall drops forwarded traffic, as Docker leaves it",
    trips: ["pod-traffic", "dns"],
    says: /between \S+ and \S+\. Likely cause: the chain "ip breach breach" on \S+ drops/,
    // A Service on another node's address is let through, to show that the checks are apart.
    ...firewall("type filter hook forward priority 0; policy drop; tcp dport 6443 accept; tcp sport 6443 accept"),
  },
  {
    what: "a worker refuses connections to its pods",
    trips: ["pod-traffic"],
    says: /pod traffic does not cross between/,
    ...firewall(
      "type filter hook forward priority 0; ip daddr $(jq -r .podRange /etc/bulkhead/network.json) ct state new " +
        "meta l4proto tcp reject",
    ),
  },
  {
    what: "the kubernetes Service's address leads nowhere on a worker",
    trips: ["service-traffic"],
    says: /do not reach the kubernetes Service at 10\.96\.0\.1\./,
    ...firewall("type filter hook prerouting priority -300; ip daddr 10.96.0.1 tcp flags syn drop"),
  },
  {
    what: "the DNS Service has no pods",
    trips: ["dns"],
    says: /through 10\.96\.0\.10\. Likely cause: CoreDNS is not serving/,
    breach: dnsSelector("none"),
    mend: dnsSelector("kube-dns"),
  },
];

/** Runs `bulkhead verify --json`, and gives its exit code and the ids of the checks that have each status. */
export async function verdictOf(cluster: TestCluster, ...args: string[]) {
  const { exitCode, stdout, stderr } = await cluster.bulkhead("verify", "--json", ...args);
  if (!stdout) throw new Error(stderr);
  const { checks } = JSON.parse(stdout);
  const having = (status: string) => checks.filter((check) => check.status === status).map(({ id }) => id);
  const findings = checks.flatMap((check) => check.findings.map(({ node = "", detail }) => `${node}: ${detail}`));
  return { exitCode, failed: having("fail"), notRun: having("unknown"), said: findings.join("\n"), checks };
}

/** Runs `bulkhead blast-radius --json`. */
export async function radiusOf(cluster: TestCluster, ...args: string[]): Promise<BlastReport> {
  const { exitCode, stdout, stderr } = await cluster.bulkhead("blast-radius", "--json", ...args);
  if (exitCode !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}
