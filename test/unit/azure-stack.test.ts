import { Provider } from "@pulumi/azure-native/provider";
import { ResourceGroup } from "@pulumi/azure-native/resources";
import * as pulumi from "@pulumi/pulumi";
import { execFileSync } from "node:child_process";
import { gunzipSync } from "node:zlib";
import { loginOf } from "../../components/azure/provider-login";
import { valueOf } from "../../components/value-of";
import { scriptOf } from "../../components/azure/remote/step";
import { packageRoot } from "../../components/package-files";
import { judge } from "../policy/support/judge";
import { identity } from "../policy/support/pki";
import { armProblems, armSchemasDir } from "../support/arm-schemas";
import { azureResourcesOf, type Declared, exampleConfig } from "../support/azure-resources";
import { payloadOf as sentBy } from "../support/released-state";

const network = "/subscriptions/s/resourceGroups/theirs/providers/Microsoft.Network";
const small = { kubernetesVersion: "1.34.3", nodeSubnet: "10.1.0.0/26" };
const pools = { control: { role: "control-plane", count: 1 }, worker: { count: 1 } };
const configs = {
  example: exampleConfig(),
  private: {
    ...small,
    azure: {
      location: "eastus",
      resourceGroupName: "mine",
      tags: { team: "a" },
      api: { zones: [1, 2] },
      sshRanges: ["10.9.0.0/24"],
      nodePortRanges: ["10.9.0.0/24"],
      pools: { ...pools, worker: { count: 1, encryptionAtHost: true } },
    },
  },
  ownSubnet: {
    ...small,
    azure: {
      location: "eastus",
      subnet: { id: `${network}/virtualNetworks/v/subnets/n`, routeTableId: `${network}/routeTables/table` },
      pools,
    },
  },
  cloud: { ...small, azure: { location: "eastus", pools, cloudProvider: true } },
  cloudOnOwnSubnet: {
    ...small,
    podNetwork: { type: "none" },
    addons: { localStorage: true },
    azure: {
      location: "chinanorth3",
      subnet: { id: `${network}/virtualNetworks/v/subnets/n` },
      pools,
      cloudProvider: true,
    },
  },
  ownCni: { ...small, podNetwork: { type: "none" }, azure: { location: "eastus", pools } },
};
const stacks = {} as Record<keyof typeof configs, { resources: Declared[]; kubeconfig: string }>;
const RUN_COMMAND = "RunCommand";
const ofType = (type: string, { resources } = stacks.example) =>
  resources.filter((each) => each.type.endsWith(`:${type}`));
const named = (type: string, name: string) => ofType(type).find((each) => each.name === `cluster-${name}`)!;
const payloadOf = (step: string) => gunzipSync(Buffer.from(named(RUN_COMMAND, step).props.stdin, "base64")).toString();

beforeAll(async () => {
  for (const [name, config] of Object.entries(configs)) stacks[name] = await azureResourcesOf(config);
});

describe("wiring", () => {
  test("the kubeconfig and the API server's certificate name the balancer", () => {
    expect(stacks.example.kubeconfig).toContain("https://203.0.113.9:6443");
    expect(stacks.private.kubeconfig).toContain("https://10.1.0.4:6443");
    expect(payloadOf("control-1-node")).toContain("203.0.113.9");
  });

  test("control planes spread over the zones, and only they are behind the balancer", () => {
    expect([1, 2, 3].map((number) => named("VirtualMachine", `control-${number}`).props.zones)).toEqual([
      ["1"],
      ["2"],
      ["3"],
    ]);
    const backends = ofType("NetworkInterface").filter(
      ({ props }) => props.ipConfigurations[0].loadBalancerBackendAddressPools,
    );
    expect(backends.map(({ props }) => props.networkInterfaceName).sort()).toEqual([
      "control-1",
      "control-2",
      "control-3",
    ]);
  });

  test("the subnet's only way out is the NAT gateway", () => {
    expect(ofType("Subnet")[0]!.props).toMatchObject({
      defaultOutboundAccess: false,
      natGateway: { id: "/NatGateway/cluster-egress" },
    });
  });

  test("on the user's subnet, routes go into the user's table and no network is made", () => {
    expect(["VirtualNetwork", "NatGateway", "RouteTable"].flatMap((type) => ofType(type, stacks.ownSubnet))).toEqual(
      [],
    );
    const table = { resourceGroupName: "theirs", routeTableName: "table" };
    expect(ofType("Route", stacks.ownSubnet).map(({ props }) => props)).toMatchObject([
      { ...table, addressPrefix: "10.244.5.0/24", nextHopIpAddress: "10.1.0.5" },
      { ...table, addressPrefix: "10.244.6.0/24", nextHopIpAddress: "10.1.0.6" },
    ]);
  });

  test("another CNI gets no routes", () => {
    expect(["Route", "RouteTable"].flatMap((type) => ofType(type, stacks.ownCni))).toEqual([]);
  });

  test("pods are kept from the metadata addresses by default", () => {
    const rules = payloadOf("worker-1-prepare").match(/ip daddr \d\S+( tcp dport \d+)? drop/g);
    expect(rules).toEqual([
      "ip daddr 169.254.169.254 drop",
      "ip daddr 168.63.129.16 tcp dport 80 drop",
      "ip daddr 168.63.129.16 tcp dport 32526 drop",
    ]);
  });

  test("keys travel only in the payload, which is secret in state", () => {
    expect(payloadOf("control-1-node")).toContain("PRIVATE KEY");
    for (const { secrets } of ofType(RUN_COMMAND)) expect(secrets).toContain("stdin");
    for (const { props } of stacks.example.resources) {
      const customData = atob(props.osProfile?.customData ?? "");
      expect(JSON.stringify({ ...props, stdin: "", customData })).not.toMatch(/PRIVATE KEY-----\\n/);
    }
  });

  test("a command's parameter is under 32 KiB and its script under 128 KiB, and state holds no bundle", () => {
    const largest = (size) => Math.max(...ofType(RUN_COMMAND).map(({ props }) => size(props)));
    expect(largest(({ stdin }) => stdin.length)).toBeLessThan(32 * 1024);
    expect(largest((props) => scriptOf(props).length)).toBeLessThan(128 * 1024);
    expect(payloadOf("worker-1-prepare")).not.toContain("step-reset.sh");
  });

  test("the example leaves room in a new subscription's 10 vCPUs for one more machine", () => {
    const cores = ofType("VirtualMachine").map(({ props }) => Number(/\d+/.exec(props.hardwareProfile.vmSize)));
    expect(cores.reduce((sum, each) => sum + each) + Math.max(...cores)).toBeLessThanOrEqual(10);
  });

  test("a step that may reboot waits for the agent's report, and no other step is changed for it", () => {
    for (const step of ["worker-1-node", "control-1-kubelet"]) {
      expect(payloadOf(step)).toContain(["setting", "REBOOT_DELAY", "45", ""].join("\0"));
    }
    expect(payloadOf("control-1-admit")).not.toContain("REBOOT_DELAY");
  });

  test("a VM has no more commands for thirty managed accounts than for two", async () => {
    const authorizedKeys = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`person${index}`, []]));
    const commandsWith = async (config) =>
      (await azureResourcesOf(config)).resources.filter(({ type }) => type === RUN_COMMAND).length;
    expect(await commandsWith({ ...configs.ownCni, authorizedKeys })).toBe(await commandsWith(configs.ownCni));
  });

  test("steps take the login of the VM's own provider, or else the config's, as a secret", async () => {
    pulumi.runtime.setAllConfig({ "azure-native:clientId": "configured", "azure-native:environment": "china" });
    const provider = new Provider("own", { clientSecret: "explicit", useOidc: true });
    const logins = [{}, { provider }].map((opts, index) => loginOf(new ResourceGroup(`g${index}`, {}, opts)));
    pulumi.runtime.setAllConfig({});
    expect(await Promise.all([...logins.map(valueOf), pulumi.isSecret(logins[0]!)])).toMatchObject([
      { clientId: "configured", environment: "china" },
      { clientSecret: "explicit", environment: "public", useOidc: "true" },
      true,
    ]);
  });

  test("only an Azure stack loads azure-native, and then only six submodules", () => {
    const loadedBy = (module: string) => {
      const program = `require("./dist/${module}"); console.log(Object.keys(require.cache).join("\\n"))`;
      const files = execFileSync("node", ["-e", program], { cwd: packageRoot, encoding: "utf8" });
      return [...files.matchAll(/@pulumi\/azure-native\/(?!types)(.*)index\.js/g)].map(([, name]) => name).sort();
    };
    expect(loadedBy("stacks/index.js")).toEqual([]);
    expect(loadedBy("components/azure/index.js")).toEqual([
      "authorization/",
      "compute/",
      "managedidentity/",
      "network/",
      "resources/",
      "storage/",
    ]);
  });
});

describe("cloudProvider", () => {
  function objectsOf({ resources }) {
    const { props } = resources.find(({ name }) => name === "cluster-control-1-settle");
    return JSON.parse(JSON.parse(sentBy(props)["addon-manifests.json"]).text.slice(4)).items;
  }
  const configOf = (stack, name) =>
    JSON.parse(
      objectsOf(stack).find(({ kind, metadata }) => kind === "ConfigMap" && metadata.name === name).data["azure.json"],
    );

  test("only control planes have the identity, and only with the setting", () => {
    const holders = (stack) =>
      ofType("VirtualMachine", stack).flatMap(({ props }) => (props.identity ? props.vmName : []));
    expect([holders(stacks.cloud), holders(stacks.example)]).toEqual([["control-1"], []]);
  });

  test("on the user's network, the identity may only join that, and nothing of the group's", () => {
    const roles = ofType("RoleDefinition", stacks.cloudOnOwnSubnet).map(({ props }) => props);
    const onNetwork = roles.find(({ scope }) => scope === `${network}/virtualNetworks/v`);
    expect(
      onNetwork.permissions[0].actions.filter((action) => !/virtualNetworks\/.*(read|action)$/.test(action)),
    ).toEqual([]);
    expect(configOf(stacks.cloudOnOwnSubnet, "azure-cloud-controller")).toMatchObject({
      cloud: "AzureChinaCloud",
      vnetResourceGroup: "theirs",
      vnetName: "v",
      subnetName: "n",
    });
  });

  test("no role has a right over Secrets or may change a Node, and a node's driver is told of no identity", () => {
    const rules = objectsOf(stacks.cloud).flatMap(({ rules = [] }) => rules);
    const verbsOn = (resource) =>
      new Set(rules.flatMap(({ resources, verbs }) => (resources.includes(resource) ? verbs : [])));
    expect([verbsOn("secrets"), verbsOn("nodes")]).toEqual([new Set(), new Set(["get", "list", "watch"])]);
    expect(JSON.stringify(configOf(stacks.cloud, "azure-disk-node"))).not.toMatch(/identity|tenant|subscription/i);
  });

  test("its StorageClass is the default, unless local storage is", () => {
    const isDefault = (stack) =>
      Object.values(objectsOf(stack).find(({ kind }) => kind === "StorageClass").metadata.annotations);
    expect([stacks.cloud, stacks.cloudOnOwnSubnet].flatMap(isDefault)).toEqual(["true", "false"]);
  });
});

(armSchemasDir ? describe : describe.skip)("Microsoft's schemas", () => {
  test.each(Object.keys(configs))("accept every resource of the stack %s", (name) => {
    expect(stacks[name].resources.length).toBeGreaterThan(20);
    // The schemas of identities and roles are not among those at hand.
    const checked = stacks[name].resources.filter(({ type }) => !/dynamic|authorization|managedidentity/.test(type));
    expect(checked.flatMap(({ type, props }) => armProblems(type, props))).toEqual([]);
  });

  test.each<[string, (props: any) => unknown, string]>([
    ["VirtualMachine", (vm) => (vm.storageProfile.osDisk.diskSizeGb = 64), "diskSizeGb is unknown"],
    ["VirtualMachine", (vm) => (vm.securityProfile.securityType = "Trusted"), "securityType must be equal"],
    ["VirtualMachine", (vm) => delete vm.storageProfile.osDisk.createOption, "required property 'createOption'"],
    ["NetworkSecurityGroup", (group) => delete group.securityRules[0].priority, "required property 'priority'"],
    ["LoadBalancer", (balancer) => (balancer.probes[0].port = "6443"), "port must be integer"],
    ["Subnet", (subnet) => (subnet.defaultOutbound = false), "defaultOutbound is unknown"],
  ])("refuse a broken %s", (type, mutate, problem) => {
    const copy = JSON.parse(JSON.stringify(ofType(type)[0]));
    mutate(copy.props);
    expect(armProblems(copy.type, copy.props)).toEqual([expect.stringContaining(problem)]);
  });
});

describe("the policy pack", () => {
  test.each(Object.keys(configs))("passes the stack %s", async (name) => {
    expect(await judge(stacks[name].resources)).toEqual([]);
  });

  const boot = (vm, config: object) => (vm.osProfile.customData = btoa(`#cloud-config\n${JSON.stringify(config)}`));
  const file = (path: string, content: string) => ({ write_files: [{ path, content }] });
  const edit = (command, from: string | RegExp, to: string) => (command.script = command.script.replace(from, to));

  test.each<[string, string, string, (props: any) => unknown]>([
    ["ssh-not-open-to-world", "NetworkSecurityGroup", "worker", (group) => (group.securityRules[0].access = "Allow")],
    [
      "ssh-no-password-login",
      "VirtualMachine",
      "worker-1",
      (vm) => (vm.osProfile.linuxConfiguration.disablePasswordAuthentication = false),
    ],
    ["ssh-no-password-login", "VirtualMachine", "worker-1", (vm) => boot(vm, { ssh_pwauth: true })],
    [
      "no-cluster-keys-in-boot-data",
      "VirtualMachine",
      "control-1",
      async (vm) => boot(vm, file("/etc/kubernetes/pki/ca.key", (await identity("CN=ca", { ca: true })).key)),
    ],
    [
      "join-verifies-ca",
      RUN_COMMAND,
      "worker-1-node",
      (command) =>
        edit(
          command,
          "--discovery-file enrolment.conf",
          "--token abcdef.0123456789abcdef --discovery-token-unsafe-skip-ca-verification",
        ),
    ],
    [
      "join-credentials-removed",
      RUN_COMMAND,
      "worker-1-node",
      (command) => (command.script = "kubeadm join --discovery-file /root/enrolment.conf"),
    ],
  ])("%s fires on a mutated %s", async (rule, type, name, mutate) => {
    const copy = JSON.parse(JSON.stringify(named(type, name)));
    await mutate(copy.props);
    expect((await judge(copy)).map((violation) => violation.rule)).toContain(rule);
  });
});
