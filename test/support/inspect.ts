// Looks at a cluster without Bulkhead's help.
import { X509Certificate } from "node:crypto";
import tls from "node:tls";
import { eventually } from "./cluster";

export const kubeletClient = "/var/lib/kubelet/pki/kubelet-client-current.pem";

/** Calls the API from a host with a certificate-and-key file there. Gives the status and the body. */
export async function callApi(cluster, host, pem, path, body?: object, server = "127.0.0.1:7445") {
  const post = body ? "-H 'Content-Type: application/json' -d @-" : "";
  const curl = `curl -sk ${pem ? `--cert ${pem}` : ""} ${post} -w '\\n%{http_code}' 'https://${server}${path}'`;
  const reply = await cluster.on(host, curl, JSON.stringify(body));
  return { status: Number(reply.slice(-3)), body: reply.slice(0, -4) };
}

/** Asks for a client certificate in a node's name. */
export async function requestCertificate(cluster, host, pem, nodeName) {
  const request = await cluster.on(
    host,
    `openssl req -new -newkey ed25519 -nodes -keyout /dev/null -subj /O=system:nodes/CN=system:node:${nodeName} | base64 -w0`,
  );
  return callApi(cluster, host, pem, "/apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All", {
    metadata: { generateName: "test-" },
    spec: {
      request,
      signerName: "kubernetes.io/kube-apiserver-client-kubelet",
      usages: ["digital signature", "client auth"],
    },
  });
}

async function callEtcd(cluster, host, path, body) {
  const pki = "/etc/kubernetes/pki/etcd";
  const curl = `curl -fsS --cacert ${pki}/ca.crt --cert ${pki}/peer.crt --key ${pki}/peer.key -d @- https://127.0.0.1:2379/v3/${path}`;
  return JSON.parse(await cluster.on(host, curl, JSON.stringify(body)));
}

export async function etcdMembers(cluster, host) {
  const { members } = await callEtcd(cluster, host, "cluster/member/list", { linearizable: true });
  return members.map(({ name = "unstarted" }) => name.replace(cluster.name(""), "")).sort();
}

/** The bytes that etcd holds for a Secret in the default namespace. */
export async function storedSecret(cluster, host, name) {
  const key = Buffer.from(`/registry/secrets/default/${name}`).toString("base64");
  return Buffer.from((await callEtcd(cluster, host, "kv/range", { key })).kvs[0].value, "base64").toString("latin1");
}

/** What a node's kubelet is running with. */
export async function kubeletConfigOf(cluster, node) {
  const path = `/api/v1/nodes/${cluster.name(node)}/proxy/configz`;
  return JSON.parse(await eventually(() => cluster.kubectl("get", "--raw", path))).kubeletconfig;
}

export const flagsOf = (cluster, host, program) => cluster.on(host, `tr '\\0' ' ' </proc/$(pidof ${program})/cmdline`);

export function servedCertificate(host, port): Promise<X509Certificate> {
  return new Promise((resolve, reject) => {
    const socket = tls.connect({ host, port, rejectUnauthorized: false }, () => {
      resolve(socket.getPeerX509Certificate()!);
      socket.destroy();
    });
    socket.on("error", reject);
  });
}

/** Every resource in the stack's state, with secrets in the clear if asked. */
export async function stateOf(cluster, ...args: string[]) {
  return JSON.parse((await cluster.stack.run(["stack", "export", ...args])).stdout).deployment.resources;
}

/** A private key as it would look in a file: as PEM, and as a kubeconfig embeds it. */
export function spellingsOf(pem: string) {
  return [pem.split("\n")[1]!, Buffer.from(pem).toString("base64").slice(60, 130)];
}

export async function privateKeys(cluster): Promise<Record<string, string>> {
  const keys = (await stateOf(cluster, "--show-secrets")).filter(({ type }) => type.endsWith(":PrivateKey"));
  return Object.fromEntries(
    keys.map(({ urn, outputs }) => [urn.split("::").at(-1), JSON.parse(outputs.privateKeyPem.plaintext)]),
  );
}

/** The files on a host, on disk or tmpfs, that hold any of the texts. */
export async function filesHolding(cluster, host, texts: string[]) {
  const search = `texts=$(cat)
    find / \\( -path /proc -o -path /sys -o -path '/run/containerd/*/rootfs' \\) -prune -o -type f -print0 |
      xargs -0 grep -lsF -e "$texts"
    journalctl -o cat | grep -qF -e "$texts" && echo journal; true`;
  return (await cluster.on(host, search, texts.join("\n"))).split("\n").filter(Boolean);
}
