import fs from "node:fs";
import path from "node:path";
import { bundle, setKeysScript, unsetKeysScript } from "../../components/hosts/bundle";
import { standalone } from "../../components/hosts/ssh/command-line";
import { payloadOf, type PlannedResource, planUpdate } from "../support/released-state";

// Each folder is the config and `pulumi stack export` of a lab cluster, since destroyed, as one release left it.
// Their leaves last ten years, so that none is due for renewal.
const fixtures = path.join(__dirname, "fixtures/released-state");

const command = "command:remote:Command";
const runCommand = "azure-native:compute:VirtualMachineRunCommandByVirtualMachine";
const transient = "pulumi-nodejs:dynamic/azure:RunCommand";
const record = "pulumi-nodejs:dynamic:Resource";

/** All that updating Bulkhead may do. The step `found`, every key and certificate, and the VMs stay. */
const allowed = [
  { op: "update", type: command, name: /-(prepare|admit|node|settle)$/ },
  // Deleting a Run Command runs nothing, and `found` ends at once on a node that has joined. azure-cloud shows both.
  { op: "delete", type: runCommand, name: /-(prepare|found|admit|node|settle)$/ },
  { op: "create", type: transient, name: /-(prepare|found|admit|node|settle|kubelet|keys)$/ },
  { op: "create", type: "bulkhead:azure:Progress", name: /-fleet$/ },
  { op: "create", type: command, name: /-(kubelet|keys)$/ },
  { op: "update", type: record, name: /-(ledger|completed|machines|built)$/ },
  { op: "create", type: record, name: /-(committed|install)$/ },
  { op: "create", type: "bulkhead:index:Progress", name: /-progress$/ },
  { op: "create", type: "bulkhead:index:Protection", name: /-protection$/ },
  { op: "create", type: "bulkhead:index:ClusterKeys", name: /-keys$/ },
  // `keys` has taken these accounts over by then, which from-release shows to leave their keys in place.
  ...[command, runCommand, "bulkhead:index:AuthorizedKeys"].map((type) => ({ op: "delete", type, name: /-keys-\w+$/ })),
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
    .filter((resource) => resource[when]?.stdin || resource[when]?.protectedParameters)
    .filter(({ name }) => !name.endsWith("-keys"))
    .flatMap((step) =>
      // The provider adds the bundle as it connects.
      Object.entries({
        ...((step.type === record || step[when].bundle === "installs") && bundle().files),
        ...payloadOf(step[when]),
      })
        .filter(([name]) => names.includes(name))
        // `admit` installs this copy only when ENCRYPTION_KEY is new to the host.
        .filter(([name]) => !(name === "encryption.yaml" && step.name.endsWith("-admit")))
        // A control plane's `kubelet` step was once a part of its `node` step, as `install` was of `prepare`.
        .map(
          ([name, value]) =>
            `${step.name.replace(/-kubelet$/, "-node").replace(/-install$/, "-prepare")} ${name}: ${value}`,
        ),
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

describe("from 0.1.0, where deleting `prepare` wiped the host", () => {
  const folder = path.join(fixtures, "0.1.0");
  const wiping = (resources: PlannedResource[]) =>
    resources.filter(({ before }) => before?.delete?.includes("wipe_node"));
  let resources: PlannedResource[];
  beforeAll(async () => (resources = await planUpdate(folder)));

  test("each such resource lives on, and runs nothing until it is deleted", () => {
    expect(wiping(resources).length).toBeGreaterThan(1);
    for (const { op, after } of wiping(resources)) {
      expect(op).toBe("update");
      expect(after).toMatchObject({ delete: expect.stringContaining("step-reset.sh") });
      expect(after.create ?? after.update).toBeUndefined();
    }
  });

  test("a worker that is marked lost in the same update has no step run or deleted", async () => {
    const planned = await planUpdate(folder, (config) => config.replace(/^(\s+)role: worker$/m, "$&\n$1lost: true"));
    const { name } = planned
      .find(({ name }) => name === "cluster-ledger")!
      .after.declared.nodes.find(({ lost }) => lost);
    const dialling = planned.filter(
      (step) =>
        step.name.startsWith(`cluster-${name}-`) &&
        step.op !== "same" &&
        (step.op === "delete" ? step.before.delete : (step.after.create ?? step.after.script)),
    );
    expect(dialling.map(({ op, name }) => `${op} ${name}`)).toEqual([]);
    expect(wiping(planned).map(({ op }) => op)).toContain("same");
  });

  // Where it has shut Pulumi out, any change to it would fail every `up`.
  test("a standalone AuthorizedKeys runs the very commands that it did", () => {
    const { before } = resources.find(({ type, name }) => type === command && /-keys-\w+$/.test(name))!;
    expect(before.create).toBe(standalone(setKeysScript(), 300));
    expect(before.delete).toBe(standalone(unsetKeysScript(), 300));
  });
});
