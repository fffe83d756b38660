import execa from "execa";
import { once } from "node:events";
import fs from "node:fs";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { cached } from "../lab/setup/cache";
import { condaInstall } from "../lab/setup/download";
import { kubernetesBinaries } from "../lab/tools";
import { defaultKubernetesVersion } from "../lab/versions";
import { freePort } from "./ports";

export interface ApiServer {
  port: number;
  /** The administrator's, with these fields added to its cluster and its user. */
  kubeconfig(cluster?: object, user?: object): string;
  kubectl(line: string, options?: execa.Options): execa.ExecaChildProcess;
  /** Posts objects to a path, such as /api/v1/nodes, many at once. */
  create(path: string, ...objects: object[]): Promise<void>;
  stop(): Promise<void>;
}

export async function etcdProgram(name: string): Promise<string> {
  const prefix = await cached({
    name: "etcd",
    activity: "downloading etcd",
    build: (to) => condaInstall(to, ["etcd"]),
  });
  return path.join(prefix, "bin", name);
}

/** A real kube-apiserver and etcd on loopback, with no nodes and no controllers. Needs no root. */
export async function startApiServer(flags: Record<string, string> = {}): Promise<ApiServer> {
  const bin = await kubernetesBinaries(defaultKubernetesVersion);
  const etcd = await etcdProgram("etcd");
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "api-server-"));
  const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];

  // One self-signed certificate is the CA, the server and the administrator.
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 1";
  const names = "-subj /O=system:masters/CN=test -addext subjectAltName=IP:127.0.0.1";
  await execa("openssl", `${request} ${names}`.split(" "), { cwd });

  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const start = (file: string, given: Record<string, string | number>): execa.ExecaChildProcess =>
    execa(
      file,
      Object.entries(given).map(([name, value]) => `--${name}=${value}`),
      { cwd, reject: false },
    );
  const servers = [
    start(etcd, {
      "listen-client-urls": etcdUrl,
      "advertise-client-urls": etcdUrl,
      "listen-peer-urls": `http://127.0.0.1:${peerPort}`,
      "unsafe-no-fsync": "true",
    }),
    start(path.join(bin, "kube-apiserver"), {
      "etcd-servers": etcdUrl,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "authorization-mode": "RBAC",
      "client-ca-file": "cert.pem",
      "tls-cert-file": "cert.pem",
      "tls-private-key-file": "key.pem",
      "service-account-key-file": "cert.pem",
      "service-account-signing-key-file": "key.pem",
      "service-account-issuer": "test",
      ...flags,
    }),
  ];
  const stop = async (): Promise<void> => {
    for (const server of servers) server.kill("SIGKILL");
    await Promise.all(servers);
    fs.rmSync(cwd, { recursive: true });
  };

  const data = (file: string): string => fs.readFileSync(path.join(cwd, file), "base64");
  const kubeconfig = (cluster = {}, user = {}): string =>
    JSON.stringify({
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      users: [
        {
          name: "test",
          user: { "client-certificate-data": data("cert.pem"), "client-key-data": data("key.pem"), ...user },
        },
      ],
      clusters: [
        {
          name: "test",
          cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority-data": data("cert.pem"), ...cluster },
        },
      ],
    });
  fs.writeFileSync(path.join(cwd, "kubeconfig"), kubeconfig());
  const kubectl: ApiServer["kubectl"] = (line, options) =>
    execa(path.join(bin, "kubectl"), ["--kubeconfig=kubeconfig", "--cache-dir=cache", ...line.split(" ")], {
      cwd,
      reject: false,
      ...options,
    });

  const [cert, key] = ["cert.pem", "key.pem"].map((file) => fs.readFileSync(path.join(cwd, file)));
  const agent = new https.Agent({ ca: cert, cert, key, keepAlive: true, maxSockets: 16 });
  async function post(path: string, object: object): Promise<void> {
    const headers = { "Content-Type": "application/json" };
    const request = https.request({ host: "127.0.0.1", port, path, method: "POST", headers, agent });
    const [response] = (await once(request.end(JSON.stringify(object)), "response")) as [IncomingMessage];
    const reply = await text(response);
    if (response.statusCode !== 201) throw new Error(`POST ${path}: ${reply}`);
  }
  const create: ApiServer["create"] = async (path, ...objects) =>
    void (await Promise.all(objects.map((object) => post(path, object))));

  while ((await kubectl("get --raw /readyz")).failed) {
    const ended = await Promise.race([...servers, sleep(500, undefined)]);
    if (ended) throw await stop().then(() => new Error(ended.stderr));
  }
  return { port, kubeconfig, kubectl, create, stop };
}
