import {
  JOIN,
  azureVm,
  base64,
  cloudConfig,
  extension,
  instance,
  lines,
  remote,
  runCommand,
  tls,
} from "./support/fixtures";
import { describeRule, unknown } from "./support/judge";
import { identity, kubeconfig } from "./support/pki";

const authority = identity("CN=kubernetes", { ca: true });
const withFiles = (files: Record<string, string>) =>
  azureVm({
    customData: base64(
      cloudConfig({ write_files: Object.entries(files).map(([path, content]) => ({ path, content })) }),
    ),
  });
const sendingCaKey = (command: string, channel: string) => async () =>
  runCommand(lines('echo "$KEY" >/etc/kubernetes/pki/ca.key', command), {
    [channel]: [{ name: "KEY", value: (await authority).key }],
  });
const unknownCa = [
  tls("PrivateKey", { algorithm: "ED25519" }, "root-key"),
  tls("SelfSignedCert", { isCaCertificate: true, privateKeyPem: unknown }, "root", { privateKeyPem: ["root-key"] }),
];

describeRule("no-cluster-keys-in-boot-data", {
  passes: {
    "a CA's certificate": async () => withFiles({ "/etc/kubernetes/pki/ca.crt": (await authority).cert }),
    "the same before it is known": [...unknownCa, instance(unknown, "vm", { userData: ["root"] })],
    "a node's own kubeconfig": async () => withFiles({ "/k": await kubeconfig("CN=system:node:w1, O=system:nodes") }),
    "a CA key in a control plane's protected parameters": sendingCaKey("kubeadm init", "protectedParameters"),
    "a CA key on a control plane's standard input": async () =>
      remote(`cat >/etc/kubernetes/pki/ca.key; ${JOIN} --control-plane`, { stdin: (await authority).key }),
    "a copy of admin.conf made on the host": runCommand("kubeadm init && cp /etc/kubernetes/admin.conf ~/.kube/config"),
  },
  fails: {
    "a key in a file named ca.key": [
      async () => withFiles({ "/etc/kubernetes/pki/ca.key": (await authority).key }),
      "CA's private key",
    ],
    "a key that fits a CA beside it": [
      async () => withFiles({ "/a": (await authority).key, "/b": (await authority).cert }),
      "CA's private key",
    ],
    "an encoded key that fits a CA of the stack": [
      async () => {
        const { key } = await authority;
        return [
          tls("SelfSignedCert", { isCaCertificate: true, privateKeyPem: key }, "ca"),
          extension({ settings: { commandToExecute: `setup ${base64(key)}` } }),
        ];
      },
      "CA's private key",
    ],
    "a CA key before it is known": [[...unknownCa, instance(unknown, "vm", { userData: ["root-key"] })], '"root-key"'],
    "a CA key in public parameters": [sendingCaKey("kubeadm init", "parameters"), "boot data holds"],
    "a CA key in a worker's protected parameters": [sendingCaKey(JOIN, "protectedParameters"), "A worker is sent"],
    "an admin kubeconfig": [
      async () => withFiles({ "/k": await kubeconfig("CN=a, O=kubeadm:cluster-admins") }),
      "administrator's kubeconfig",
    ],
    "an admin token in a here-document": [
      instance("#!/bin/sh\ncat >k <<EOF\nkind: Config\nusers:\n- name: admin\n  user: { token: s3cret-value }\nEOF"),
      "administrator's kubeconfig",
    ],
    "kubeadm's certificate key": [
      instance(`#!/bin/sh\n${JOIN} --control-plane --certificate-key ${"ab".repeat(32)}`),
      "certificate key",
    ],
  },
});
