// The pack's cost for stacks of growing size. It is a process of its own, sent the requests that the engine would send.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const path = require("node:path");
const { promisify } = require("node:util");
const grpc = require("@grpc/grpc-js");
const { AnalyzerClient } = require("@pulumi/pulumi/proto/analyzer_grpc_pb");
const proto = require("@pulumi/pulumi/proto/analyzer_pb");
const { Struct } = require("google-protobuf/google/protobuf/struct_pb");
const { measure } = require("./cpu.cjs");

/** Five resources of the kinds that rules compare with each other. No two scripts are alike, so no cache helps. */
function nodeResources(index) {
  const name = `node${index}`;
  const rbac = "kubernetes:rbac.authorization.k8s.io/v1";
  const subjects = [{ kind: "ServiceAccount", name: "shared", namespace: "default" }];
  return Object.entries({
    "tls:index/privateKey:PrivateKey": { algorithm: "ED25519" },
    "tls:index/certRequest:CertRequest": {
      subject: { commonName: `system:node:${name}`, organization: "system:nodes" },
    },
    "command:remote:Command": {
      connection: { host: name, hostKey: "key" },
      create: `set -e\ntrap 'rm -f /etc/kubernetes/bootstrap-kubelet.conf' EXIT\nsudo kubeadm join cp:6443 --node-name ${name}`,
    },
    [`${rbac}:ClusterRole`]: {
      metadata: { name },
      rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["update", "delete"] }],
    },
    [`${rbac}:ClusterRoleBinding`]: { roleRef: { kind: "ClusterRole", name }, subjects },
  }).map(([type, props]) => ({ type, name, props }));
}

const fill = (message, { type, name, props }) =>
  message
    .setType(type)
    .setName(name)
    .setUrn(`urn:pulumi:bench::bench::${type}::${name}`)
    .setProperties(Struct.fromJavaScript(props))
    .setOptions(new proto.AnalyzerResourceOptions());

async function analyze(client, resources) {
  for (const resource of resources)
    await promisify(client.analyze).call(client, fill(new proto.AnalyzeRequest(), resource));
  const all = resources.map((resource) => fill(new proto.AnalyzerResource(), resource));
  await promisify(client.analyzeStack).call(client, new proto.AnalyzeStackRequest().setResourcesList(all));
}

async function main() {
  for (const size of [500, 1000, 2500, 5000]) {
    const pack = spawn(process.execPath, ["."], {
      cwd: path.resolve(__dirname, "../../../policy"),
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [port] = await once(pack.stdout, "data");
    const client = new AnalyzerClient(`127.0.0.1:${String(port).trim()}`, grpc.credentials.createInsecure());
    const resources = Array.from({ length: size / 5 }, (_, index) => nodeResources(index)).flat();
    const { cpu } = await measure(pack.pid, analyze(client, resources)).finally(() => pack.kill());
    client.close();
    console.log(`${size} resources: ${cpu.toFixed(1)} s of CPU, ${((1000 * cpu) / size).toFixed(2)} ms each`);
  }
}

main();
