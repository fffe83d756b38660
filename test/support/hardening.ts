import { testImage } from "../../lab";
import { eventually } from "./cluster";
import { callApi, storedSecret } from "./inspect";
import { pod, secret } from "./workloads";

const privileged = {
  ...pod("privileged", undefined),
  spec: { containers: [{ name: "main", image: testImage, securityContext: { privileged: true } }] },
};

/** Tries each default on cp1 and worker1, and says which are in force. */
export async function hardeningInForce(cluster) {
  const name = `probe-${Date.now()}`;
  const value = `${name}-contents`;
  await eventually(() => cluster.apply(secret(name, value), pod(name, cluster.name("worker1"))));
  const inPod = (script) => eventually(() => cluster.kubectl("exec", name, "--", "sh", "-c", script));
  const dryRun = async (object) => (await cluster.tryKubectl(["create", "--dry-run=server", "-f", "-"], object)).all;
  const anonymous = async (path) =>
    (await callApi(cluster, "cp1", undefined, path, undefined, "127.0.0.1:6443")).status;
  const audit = await cluster.on("cp1", `grep -hF ${name} /var/log/kubernetes/audit.log || true`);
  const { uid } = (await cluster.get("pod", name)).metadata;
  const seccomp = await inPod("grep Seccomp: /proc/1/status");
  const pidLimits = await cluster.on(
    "worker1",
    `find /sys/fs/cgroup -path '*pod${uid.replaceAll("-", "_")}.slice/pids.max' | xargs cat`,
  );
  const oldCipher = "openssl s_client -tls1_2 -cipher ECDHE-ECDSA-AES128-SHA -connect 127.0.0.1:6443 </dev/null";
  const result = {
    encryptSecrets: !(await storedSecret(cluster, "cp1", name)).includes(value),
    auditLog: audit.includes('"resource":"secrets"') && ![value, btoa(value)].some((text) => audit.includes(text)),
    restrictAnonymous: (await anonymous("/version")) === 401 && (await anonymous("/readyz")) === 200,
    podSecurity:
      (await dryRun(privileged)).includes('violates PodSecurity "baseline') &&
      (await dryRun(pod("plain", undefined))).includes('would violate PodSecurity "restricted'),
    seccompDefault: /Seccomp:\s+2/.test(seccomp),
    pidLimit: pidLimits === "4096",
    modernTls: (await cluster.tryOn("cp1", oldCipher)).exitCode !== 0,
    disableProfiling: (await cluster.tryKubectl(["get", "--raw", "/debug/pprof/"])).exitCode !== 0,
    denyExternalIPs: /external IPs is denied/.test(
      await dryRun({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name },
        spec: { externalIPs: ["198.51.100.1"], ports: [{ port: 80 }] },
      }),
    ),
    shortLivedTokens: lifetimeOf(await inPod("cat /var/run/secrets/kubernetes.io/serviceaccount/token")) < 2 * 3600,
  };
  await cluster.kubectl("delete", "pod,secret", name, "--wait=false");
  return result;
}

function lifetimeOf(token) {
  const { exp, iat } = JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
  return exp - iat;
}

export const switchesThatAre = (state, switches) => Object.keys(switches).filter((name) => switches[name] === state);

export async function expectHardened(cluster) {
  expect(switchesThatAre(false, await hardeningInForce(cluster))).toEqual([]);
}
