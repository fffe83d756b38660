import YAML from "yaml";
import {
  SKIP_CA,
  TOKEN,
  UNSAFE_JOIN,
  azureVm,
  base64,
  cloudConfig,
  configMap,
  extension,
  gzip64,
  instance,
  kubernetes,
  lines,
  remote,
  resource,
  runCommand,
} from "./support/fixtures";
import { type Fixture, describeRule, judge, unknown } from "./support/judge";

const SCRIPT = lines("#!/bin/bash", UNSAFE_JOIN);
const config = (bootstrapToken: object) => YAML.stringify({ kind: "JoinConfiguration", discovery: { bootstrapToken } });
const UNSAFE_CONFIG = config({ token: TOKEN, unsafeSkipCAVerification: true });
const mime = (...parts: string[]) =>
  lines(
    'Content-Type: multipart/mixed; boundary="//"',
    "MIME-Version: 1.0",
    "",
    ...parts.map((part) => `--//\n${part}`),
    "--//--",
  );

const hidingPlaces: Record<string, Fixture> = {
  "one sudo line": remote(`sudo -E -u root ${UNSAFE_JOIN}`),
  "a local Command over ssh": resource("command:local:Command", {
    create: `ssh -i key -p 22 root@w1 'sudo ${UNSAFE_JOIN}'`,
  }),
  "an update": remote("true", { update: UNSAFE_JOIN }),
  "standard input": remote("sudo bash -s", { stdin: SCRIPT }),
  "a file made from standard input": remote("cat >/tmp/s && sh /tmp/s", { stdin: SCRIPT }),
  "a config on standard input": remote("kubeadm join --config /dev/stdin", { stdin: UNSAFE_CONFIG }),
  "the environment": remote("kubeadm join a:6443 $FLAGS", { environment: { FLAGS: SKIP_CA, OTHER: unknown } }),
  "continued lines with CRLF": instance(`#!/bin/sh\r\nkubeadm join a:6443 \\\r\n  --token $T \\\r\n  ${SKIP_CA}\r\n`),
  "a byte order mark": instance(`\ufeff${cloudConfig({ runcmd: [UNSAFE_JOIN] })}`),
  "a global flag before the verb": remote(
    `[ -f /etc/kubernetes/kubelet.conf ] && exit 0\nkubeadm --v 5 join a:6443 ${SKIP_CA}=true`,
  ),
  "a full path under timeout": remote(`timeout -k 5 120s /usr/local/bin/${UNSAFE_JOIN}`),
  "a phase": remote(`kubeadm join phase preflight ${SKIP_CA}`),
  "a retry function": remote(`retry() { n=$1; shift; until "$@"; do sleep $n; done; }\nretry 5 ${UNSAFE_JOIN}`),
  "a wrapper from elsewhere": remote(`docker exec node ${UNSAFE_JOIN}`),
  "a script passed to another tool": remote(`az vm run-command invoke --scripts '${UNSAFE_JOIN}'`),
  "a script passed to a runner": remote(`bash -c 'run-isolated' runner 600 '${UNSAFE_JOIN}'`),
  "an array of flags": remote(`args=(--token "$T"); args+=(${SKIP_CA}); kubeadm join "\${args[@]}"`),
  "a flag that one branch sets": remote(`if [ -z "$H" ]; then F=${SKIP_CA}; else F="--v=1"; fi; kubeadm join a $F`),
  "a function chosen by an unknown name": remote(`do_worker() { ${UNSAFE_JOIN}; }\n"do_$ROLE"`),
  "a case": remote(`case $ROLE in master) kubeadm init ;; *) ${UNSAFE_JOIN} ;; esac`),
  "split quotes and eval": remote(`k=kube"ad"m; eval "$k jo'in' ${SKIP_CA}"`),
  "a here-document for a shell": remote(`sudo su - <<-'EOF'\n\t${UNSAFE_JOIN}\n\tEOF`),
  "a pipe into a shell": remote(`echo ${gzip64(SCRIPT)} | base64 -d | gunzip | sudo bash`),
  "a line after a syntax error": instance(lines("#!/bin/sh", "{% if (worker) %}", UNSAFE_JOIN)),
  "a gzipped here-document": instance(
    gzip64(lines("#!/bin/bash", `cat >/tmp/c <<EOF\n${UNSAFE_CONFIG}EOF`, "kubeadm join --config /tmp/c")),
  ),
  "Azure custom data": azureVm({
    customData: base64(cloudConfig({ runcmd: [UNSAFE_JOIN.split(" ")] })),
    adminUsername: unknown,
  }),
  "an encoded file in cloud-config": instance(
    cloudConfig({ write_files: [{ path: "/opt/j", encoding: "gz+b64", content: gzip64(SCRIPT) }] }),
  ),
  "a MIME script": instance(
    base64(mime(`Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n\n${base64(SCRIPT)}`)),
  ),
  "a MIME cloud-config": instance(
    mime(
      "Content-Type: text/x-shellscript\n\n#!/bin/sh\ntrue",
      `Content-Type: text/cloud-config\n\nruncmd:\n- ${UNSAFE_JOIN}`,
    ),
  ),
  "an Ignition unit": instance(
    JSON.stringify({
      ignition: {},
      systemd: { units: [{ name: "j.service", contents: `[Service]\nExecStart=/opt/bin/${UNSAFE_JOIN}` }] },
    }),
  ),
  "an extension's script": extension({ settings: { script: base64(`join() {\n${UNSAFE_JOIN}\n}\njoin`) } }),
  "a classic extension's JSON": resource("azure:compute/extension:Extension", {
    type: "CustomScript",
    protectedSettings: JSON.stringify({ commandToExecute: UNSAFE_JOIN }),
  }),
  "a scale set's extension": resource("azure-native:compute:VirtualMachineScaleSet", {
    virtualMachineProfile: {
      extensionProfile: { extensions: [{ type: "CustomScript", settings: { commandToExecute: UNSAFE_JOIN } }] },
    },
  }),
  "a run command": runCommand(`swapoff -a && ${UNSAFE_JOIN}`, { protectedParameters: unknown }),
  "Google's startup script": resource("gcp:compute/instance:Instance", { metadata: { "startup-script": UNSAFE_JOIN } }),
  "Google's native metadata": resource("google-native:compute/v1:Instance", {
    metadata: { items: [{ key: "startup-script", value: UNSAFE_JOIN }] },
  }),
  "an SSM document": resource("aws:ssm/document:Document", {
    content: JSON.stringify({ mainSteps: [{ inputs: { runCommand: [UNSAFE_JOIN] } }] }),
  }),
  "a script in a bucket": resource("aws:s3/bucketObject:BucketObject", { content: SCRIPT }),
  "a copied asset": resource("command:remote:CopyToRemote", { source: { text: Promise.resolve(UNSAFE_CONFIG) } }),
  "Cluster API": kubernetes({ kind: "KubeadmConfig", spec: { joinConfiguration: YAML.parse(UNSAFE_CONFIG) } }),
};

describeRule("join-verifies-ca", {
  passes: {
    "a hash": remote("kubeadm join a:6443 --discovery-token-ca-cert-hash sha256:1"),
    "the flag set to false": remote(`kubeadm join a:6443 ${SKIP_CA}=false`),
    "the flag in a comment and in text": remote(
      lines(`# ${UNSAFE_JOIN}`, `echo "${UNSAFE_JOIN}"`, `grep -r "${UNSAFE_JOIN}" /opt`),
    ),
    "a config that verifies": configMap(config({ unsafeSkipCAVerification: false })),
    "a page that warns of it": resource("aws:s3/bucketObject:BucketObject", { content: `Never run\n\n${UNSAFE_JOIN}` }),
  },
  fails: Object.fromEntries(
    Object.entries(hidingPlaces).map(([title, fixture]) => [title, [fixture, "trusts whoever answers"]]),
  ),
});

const tokenSecret = (more: object) => kubernetes({ kind: "Secret", type: "bootstrap.kubernetes.io/token", ...more });

describeRule("bootstrap-token-expires", {
  passes: {
    "the default life": remote("kubeadm init"),
    "half an hour": remote("kubeadm token create --ttl 0.5h && kubeadm init --token-ttl=0h30m"),
    "a Secret that expires": tokenSecret({ stringData: { expiration: unknown } }),
    "a Secret that is not known yet": tokenSecret({ stringData: unknown }),
  },
  fails: {
    "init's flag": [remote("kubeadm init --token-ttl 0"), "never expires"],
    "a positional token": [remote(`kubeadm token create ${TOKEN} --ttl=0s`), "never expires"],
    "a command substitution": [remote('T="$(sudo kubeadm token create --ttl 0h0m0s)"'), "never expires"],
    "kubeadm config": [
      configMap("kind: InitConfiguration\nbootstrapTokens:\n- { token: ${TOKEN}, ttl: 0s }"),
      "never expires",
    ],
    "a Secret with an unknown token": [tokenSecret({ stringData: { "token-secret": unknown } }), "no expiration"],
    "a Secret given to kubectl": [
      remote("kubectl apply -f - <<EOF\nkind: Secret\ntype: bootstrap.kubernetes.io/token\nEOF"),
      "no expiration",
    ],
  },
});

describeRule("script-visible", {
  passes: {
    "a visible join with unknown values": remote("kubeadm join a --token $T", {
      stdin: unknown,
      environment: { T: unknown },
    }),
    "a config that the script unpacks from its own input": remote("tar x && kubeadm join --config join.yaml", {
      stdin: unknown,
    }),
    "an installer on a web server": instance(
      "#!/bin/sh\ncurl -fsSL https://example.com/install.sh | sh\n/opt/app/start.sh",
    ),
    "a downloaded binary": instance(
      "#!/bin/sh\ncurl -o /usr/bin/kubectl https://example.com/kubectl\n/usr/bin/kubectl version",
    ),
    "another language": instance('<powershell>\nif ($a) { Write-Host "hi" }\n</powershell>'),
  },
  fails: {
    "a command that is not known yet": [remote(unknown), "Cannot verify"],
    "user data that is not known yet": [instance(unknown), "Cannot verify"],
    "an unknown script on standard input": [remote("bash -s", { stdin: unknown }), "Cannot verify"],
    "a download on a node": [
      instance('#!/bin/sh\ncurl -o /tmp/a.sh "https://example.com/a.sh?sig=1"\nnohup bash /tmp/a.sh &', "k8s-pool"),
      "runs a download",
    ],
    "a config from an earlier step": [remote("kubeadm join --config /root/kubeadm.yaml"), '"/root/kubeadm.yaml"'],
    "a join script on a shared folder": [remote("/bin/bash /vagrant/configs/join.sh -v"), "looks like a join"],
    "a command from a parameter store": [
      instance("#!/bin/sh\nJOIN_CMD=$(aws ssm get-parameter --name /a | jq -r .v)\nsudo $JOIN_CMD"),
      "looks like a join",
    ],
    "a script printed over ssh": [remote('sudo bash -c "$(ssh cp1 cat /etc/join.sh)"'), "looks like a join"],
    "an extension's files": [extension({ settings: { fileUris: ["https://example.com/join.sh"] } }), "Cannot verify"],
    "a cloud-init include": [instance("#include\nhttps://example.com/kubeadm.yaml"), "Cannot verify"],
    "a join in Python": [instance('#!/usr/bin/python3\nrun(["kubeadm", "join"])'), "Cannot verify"],
    "a copied file": [
      resource("command:remote:CopyToRemote", { remotePath: "/root/join.sh", source: { path: "a" } }),
      "Cannot verify",
    ],
  },
});

test("one command with different input on each node is judged for each", async () => {
  const nodes = ["echo ready", UNSAFE_JOIN, "echo ready"].map((stdin, index) =>
    remote("sudo sh", { stdin }, `w${index}`),
  );
  expect(new Set((await judge(nodes)).map(({ resource }) => resource))).toEqual(new Set(["w1"]));
});
