import fs from "node:fs";
import path from "node:path";
import { payloadOf, type PlannedResource, planUpdate } from "../support/released-state";

// Each folder is the config and `pulumi stack export` of a lab cluster, since destroyed, as one release left it.
// Their leaves last ten years, so that none is due for renewal.
const fixtures = path.join(__dirname, "fixtures/released-state");

const command = "command:remote:Command";
const runCommand = "azure-native:compute:VirtualMachineRunCommandByVirtualMachine";
const record = "pulumi-nodejs:dynamic:Resource";

/** All that updating Bulkhead may do. The steps `found` and `keys`, every key and certificate, and the VMs stay. */
const allowed = [
  { op: "update", type: command, name: /-(prepare|admit|node|kubelet|settle)$/ },
  // A Run Command runs again only by being replaced.
  { op: "replace", type: runCommand, name: /-(prepare|admit|node|kubelet|settle)$/ },
  { op: "create", type: command, name: /-kubelet$/ },
  { op: "create", type: runCommand, name: /-kubelet$/ },
  { op: "update", type: record, name: /-(ledger|committed|completed|machines|built)$/ },
  { op: "create", type: record, name: /-committed$/ },
  { op: "create", type: "bulkhead:index:Progress", name: /-progress$/ },
];

/** The settings and files that, when they differ from what last took effect, make a host restart something. */
const restarts = {
  "the node": ["CLUSTER_ID", "NODE_NAME", "INCARNATION", "KUBERNETES_VERSION", "REBOOT"],
  "the kubelet": ["KUBELET_REVISION", "NODE_ADDRESS", "TAINTS", "kubelet.json", "serving.crt", "serving.key"],
  "static pods": [
    ...["init.json", "cluster.json", "authentication.yaml", "admission.yaml", "audit.yaml", "encryption.yaml"],
    ...["ca", "etcd-ca", "front-proxy-ca"].flatMap((name) => [`${name}.crt`, `${name}.key`]),
    ...["sa.pub", "sa.key", "ENCRYPTION_KEY"],
  ],
  containerd: [
    "containerd-1.toml",
    "containerd-2.toml",
    "RESTRICT_OOM",
    "IMAGE_REPOSITORY",
    "PROXY_URL",
    "NO_PROXY_LIST",
  ],
  haproxy: ["haproxy.cfg"],
  "add-ons": ["ADDONS_REVISION", "kube-proxy.json", "Corefile"],
};

/** By step, the values among `names` that it sends. */
function sent(resources: PlannedResource[], when: "before" | "after", names: string[]) {
  const values = resources
    .filter((resource) => [command, runCommand].includes(resource.type) && resource[when])
    .flatMap((step) =>
      Object.entries(payloadOf(step[when]))
        .filter(([name]) => names.includes(name))
        // `admit` installs this copy only when ENCRYPTION_KEY is new to the host.
        .filter(([name]) => !(name === "encryption.yaml" && step.name.endsWith("-admit")))
        // A control plane's `kubelet` step was once a part of its `node` step.
        .map(([name, value]) => `${step.name.replace(/-kubelet$/, "-node")} ${name}: ${value}`),
    );
  return [...new Set(values)].sort();
}

describe.each(fs.readdirSync(fixtures))("updating Bulkhead on state from %s", (release) => {
  let resources: PlannedResource[];
  beforeAll(async () => (resources = await planUpdate(path.join(fixtures, release))));

  test("changes only the records, and the steps that may run again", () => {
    expect(resources.filter(({ type, op }) => type.startsWith("tls:") && op === "same").length).toBeGreaterThan(20);
    const unexpected = resources
      // A default provider is named after its version, and holds nothing.
      .filter(({ op, type, name }) => op !== "same" && !(type.startsWith("pulumi:providers:") && /^default/.test(name)))
      .filter(
        ({ op, type, name }) => !allowed.some((kind) => kind.op === op && kind.type === type && kind.name.test(name)),
      );
    expect(unexpected.map(({ op, type, name }) => `${op} ${type} ${name}`)).toEqual([]);
  });

  test.each(Object.entries(restarts))("sends nothing new that would restart %s", (_, names) => {
    const before = sent(resources, "before", names);
    expect(names.filter((name) => !before.some((value) => value.includes(` ${name}: `)))).toEqual([]);
    expect(sent(resources, "after", names)).toEqual(before);
  });
});
