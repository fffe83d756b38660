// What an intruder keeps from before a rotation of trust, and a pod that must not notice one.
import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { eventually } from "./cluster";
import { kubeletClient } from "./inspect";
import { pod } from "./workloads";

/** As a user on Windows would save it. */
export async function makeAuthority(name, ...options: string[]) {
  const request = `req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=${name} -keyout - -out -`;
  const { stdout } = await execa("openssl", [...request.split(" "), ...options]);
  const [keyPem, certPem] = stdout.split(/(?=-----BEGIN CERTIFICATE)/);
  return { certPem: certPem!.replaceAll("\n", "\r\n"), keyPem };
}

/** Signed by a root that the cluster never sees. */
export async function makeIntermediate(name, folder) {
  const root = path.join(folder, "root.pem");
  fs.writeFileSync(root, Object.values(await makeAuthority("company-root")).join("\n"), { mode: 0o600 });
  return makeAuthority(name, "-CA", root, "-CAkey", root);
}

/** Keys and tokens as text, taken from a control plane and a worker. */
export async function steal(cluster, controlPlane, worker) {
  const read = (...files) => cluster.on(controlPlane, `cd /etc/kubernetes/pki; cat ${files.join(" ")}`);
  const { kubeconfig } = await cluster.outputs();
  await cluster.apply({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "token", annotations: { "kubernetes.io/service-account.name": "default" } },
    type: "kubernetes.io/service-account-token",
  });
  return {
    kubeconfig: [...kubeconfig.matchAll(/client-\w+-data: (\S+)/g)].map(([, data]) => atob(data)).join("\n"),
    node: await cluster.on(worker, `cat ${kubeletClient}`),
    ca: await read("ca.crt", "ca.key"),
    etcdCa: await read("etcd/ca.crt", "etcd/ca.key"),
    frontProxyCa: await read("front-proxy-ca.crt", "front-proxy-ca.key"),
    token: await cluster.kubectl("create", "token", "default", "--duration=24h"),
    secretToken: await eventually(() => tokenInSecret(cluster)),
  };
}

export const tokenInSecret = async (cluster) => atob((await cluster.get("secret", "token")).data.token);

/** Tries the loot from a host, signing new certificates with its CAs. Gives what is let in, as "who at where". */
export async function whatGetsIn(cluster, from, loot, { controlPlanes, kubelets }) {
  const sign = (ca, subject) =>
    cluster.on(
      from,
      `umask 077; cat >/run/ca.pem; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj ${subject} \\
        -CA /run/ca.pem -CAkey /run/ca.pem -addext basicConstraints=CA:FALSE -keyout - -out - 2>/dev/null; rm /run/ca.pem`,
      ca,
    );
  const withCertificate = "--cert /run/loot -H 'X-Remote-User: x' -H 'X-Remote-Group: system:masters'";
  const withToken = `-H "Authorization: Bearer $(cat /run/loot)"`;
  const everywhere = [
    ...controlPlanes.map((node) => [node, "6443/api"]),
    ...kubelets.map((node) => [node, "10250/pods"]),
  ];
  const attempts: any[] = [
    ["kubeconfig", withCertificate, loot.kubeconfig, everywhere],
    ["node", withCertificate, loot.node, everywhere],
    ["masters", withCertificate, await sign(loot.ca, "/O=system:masters/CN=intruder"), everywhere],
    ["token", withToken, loot.token, everywhere],
    ["secretToken", withToken, loot.secretToken, everywhere],
    [
      "proxy",
      withCertificate,
      await sign(loot.frontProxyCa, "/CN=front-proxy-client"),
      controlPlanes.map((node) => [node, "6443/api"]),
    ],
    [
      "etcd",
      withCertificate,
      await sign(loot.etcdCa, "/CN=intruder"),
      controlPlanes.flatMap((node) => [
        [node, "2379/version"],
        [node, "2380/version"],
      ]),
    ],
  ];
  const admitted: string[] = [];
  for (const [who, how, credential, targets] of attempts) {
    for (const [node, door] of targets) {
      const curl = `curl -sk --http1.1 -m 10 -o /dev/null -w '%{http_code}' ${how} https://${cluster.node(node).address}:${door}`;
      const status = await cluster.on(from, `umask 077; cat >/run/loot; ${curl}; rm /run/loot`, credential);
      // 403 comes after authentication.
      if (["200", "403"].includes(status)) admitted.push(`${who} at ${node}:${door}`);
    }
  }
  return admitted;
}

/**
 * Starts a pod whose client is client-go's, which reads its CA once and its token every minute. Like any client it tries
 * again when it meets an API server that is restarting, but not when it is turned away.
 */
export async function startApiUser(cluster, node) {
  const script = `/usr/bin/kubectl proxy & sleep 10
    ask() { wget -qO /dev/null -T 10 http://127.0.0.1:8001/api 2>&1; }
    while sleep 1; do
      for try in 1 2 3 4 5 6; do said=$(ask) && break; case $said in *40[13]*) break; esac; sleep 1; done
      echo "result: \${said:-ok}"
    done`;
  const user: any = pod("api-user", cluster.name(node));
  user.metadata.namespace = "kube-system";
  // The test image has no loader.
  const paths = ["/usr/bin/kubectl", "/usr/lib", "/lib", "/lib64"];
  user.spec.volumes = paths.map((path, index) => ({ name: `host${index}`, hostPath: { path } }));
  Object.assign(user.spec.containers[0], {
    command: ["sh", "-c", script],
    volumeMounts: paths.map((mountPath, index) => ({ name: `host${index}`, mountPath, readOnly: true })),
  });
  await eventually(() => cluster.apply(user));
  await eventually(async () => expect(await apiUserLog(cluster)).toContain("result: ok"));
}

const apiUserLog = (cluster) => cluster.kubectl("-n", "kube-system", "logs", "api-user");

export async function expectApiUserUndisturbed(cluster) {
  const lines = (await apiUserLog(cluster)).split("\n");
  expect(lines.filter((line) => /^result: (?!ok)|x509/.test(line)).slice(0, 10)).toEqual([]);
  await eventually(
    async () => expect((await apiUserLog(cluster)).split("\n").slice(lines.length)).toContain("result: ok"),
    20,
  );
  expect((await cluster.get("-n", "kube-system", "pod", "api-user")).status.containerStatuses[0].restartCount).toBe(0);
}

export const rootsOn = async (cluster, node) =>
  Number(await cluster.on(node, "grep -c BEGIN /etc/kubernetes/pki/ca.crt"));
