import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import type { TLSSocket } from "node:tls";
import { gzipSync } from "node:zlib";
import { Facts } from "../../../cli/verify/facts";
import { gather } from "../../../cli/verify/gather";
import { tryKubeconfig } from "../../../cli/verify/kubeconfig";
import { peersOf } from "../../../cli/verify/peers";
import { clusterRun, hostRuns } from "../../../cli/verify/runs";
import { kubeconfig } from "../../../components/plan/kubeconfig";
import { Fixture } from "./blast-fixtures";
import { inventoryOf, nodeNamed, selfSigned } from "./fixtures";
import { healthyCluster, print } from "./healthy";

describe("gathering", () => {
  const inventory = inventoryOf(
    ...["cp1", "cp2", "cp3"].map((name) => nodeNamed(name, "control-plane")),
    nodeNamed("w1", "worker"),
  );

  async function gathered(trouble: Record<string, "dead" | "hung" | "no API" | "no files">, parallel = 10) {
    const [runs, closed, downloads]: string[][] = [[], [], []];
    let mostAtOnce = 0;
    const connect = ({ host }: any): any => ({
      async run(_: string, settings: Record<string, string>) {
        if (settings.FILE) return { exitCode: 0, stdout: "" };
        runs.push(`${host} ${settings.DECLARED_NODES ? "cluster" : "host"}`);
        mostAtOnce = Math.max(mostAtOnce, runs.filter((run) => run.endsWith("host")).length - closed.length);
        if (trouble[host] === "dead") throw new Error("no route");
        if (trouble[host] === "hung") return new Promise(() => {});
        return {
          exitCode: 0,
          stdout: print({ ...healthyCluster, ...(trouble[host] === "no API" && { "list-nodes": ["000"] }) }),
        };
      },
      async download(_: string, file: string) {
        downloads.push(host);
        if (trouble[host] === "no files") throw new Error("no storage");
        const lists = Object.entries(new Fixture().objects).filter(([, items]) => Array.isArray(items));
        fs.writeFileSync(file, gzipSync(lists.map(([list, items]) => JSON.stringify({ list, items })).join("\n")));
      },
      close: async () => closed.push(host),
    });
    const evidence = await gather({ inventory, kubeconfig: "" }, { warnDays: 30, timeout: 1, parallel }, async () => ({
      connect,
    }));
    expect(closed.sort()).toEqual(["cp1", "cp2", "cp3", "w1"]);
    return { evidence, runs: runs.sort(), downloads, mostAtOnce };
  }

  test("each node gets one run, and one control plane a second", async () => {
    expect((await gathered({})).runs).toEqual(["cp1 cluster", "cp1 host", "cp2 host", "cp3 host", "w1 host"]);
  });

  test("dead and hung nodes are tried once, and the next control plane answers for the cluster", async () => {
    const { evidence, runs } = await gathered({ cp1: "dead", cp2: "no API", w1: "hung" });
    expect(runs).toEqual(["cp1 host", "cp2 cluster", "cp2 host", "cp3 cluster", "cp3 host", "w1 host"]);
    expect(evidence.cluster).toBeInstanceOf(Facts);
    expect(evidence.hosts.map(({ observed }) => observed instanceof Facts)).toEqual([false, true, true, false]);
  });

  test.each([1, 2, 4])("%i at once still finds a control plane that answers", async (parallel) => {
    const { evidence, mostAtOnce } = await gathered({ cp1: "no API" }, parallel);
    expect(mostAtOnce).toBe(parallel);
    expect(evidence.cluster).toBeInstanceOf(Facts);
  });

  test("the objects are read from the first control plane that can send them", async () => {
    const { evidence, downloads } = await gathered({ cp1: "no files" });
    expect(downloads).toEqual(["cp1", "cp2"]);
    expect(evidence.pathsToCluster).toEqual(new Map(Object.entries({ w1: [], w2: [] })));
  });

  test("with no API anywhere, the reason is kept", async () => {
    const { evidence } = await gathered({ cp1: "dead", cp2: "dead", cp3: "no API" });
    expect(evidence.cluster).toEqual(new Error("cp3: the API server gave no answer"));
    expect(evidence.pathsToCluster).toEqual(evidence.cluster);
  });

  test("each node sends to the next and to another control plane, never to itself", () => {
    const pairs = [...peersOf(inventory.nodes)].map(([name, to]) =>
      [name, to.next?.name, to.controlPlane?.name].join(),
    );
    expect(pairs).toEqual(["cp1,cp2,cp3", "cp2,cp3,cp1", "cp3,w1,cp1", "w1,cp1,cp3"]);
  });

  test("all nodes share one wait for CoreDNS and kube-proxy", () => {
    const now = jest.spyOn(Date, "now").mockReturnValue(0);
    const runOf = hostRuns(inventory, 60);
    const waits = [0, 45_000, 90_000].map((time) => {
      now.mockReturnValue(time);
      return runOf(inventory.nodes[0]).settings.WAIT_SECONDS;
    });
    now.mockRestore();
    expect(waits).toEqual(["60", "15", "0"]);
  });

  test("the scripts, once joined, are valid Bash and hold nothing of SSH's keys", () => {
    const node = { ...inventory.nodes[0], access: { ...inventory.nodes[0].access, privateKey: "hush" } };
    for (const run of [hostRuns(inventoryOf(node))(node), clusterRun(inventoryOf(node), node)]) {
      execFileSync("bash", ["-n"], { input: run.script });
      expect(JSON.stringify(run)).not.toContain("hush");
    }
  });
});

describe("signing in with the exported kubeconfig", () => {
  const serving = selfSigned("/CN=api", { extra: ["-addext", "subjectAltName=IP:127.0.0.1,DNS:api.invalid"] });
  const user = { name: "admin", ...selfSigned("/O=bulkhead:admins/CN=admin") };
  const portOf = (server: net.Server) => (server.address() as net.AddressInfo).port;
  const api = https.createServer(
    { cert: serving.certPem, key: serving.keyPem, ca: user.certPem, requestCert: true, rejectUnauthorized: false },
    (request, response) => response.writeHead((request.socket as TLSSocket).authorized ? 200 : 401).end(),
  );
  const relay = (client: net.Socket) => {
    const upstream = net.connect(portOf(api), "127.0.0.1");
    for (const side of [client, upstream]) side.on("error", () => [client, upstream].forEach((end) => end.destroy()));
    client.pipe(upstream).pipe(client);
  };
  const httpProxy = http.createServer().on("connect", (request, client: net.Socket) => {
    if (request.url === "other.invalid:6443") return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    relay(client);
  });
  const socksProxy = net.createServer((client) =>
    client.once("data", () => {
      client.write(Buffer.from([5, 0]));
      client.once("data", () => {
        client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        relay(client);
      });
    }),
  );
  const servers = [api, httpProxy, socksProxy];
  beforeAll(() =>
    Promise.all(servers.map((server) => new Promise<void>((done) => server.listen(0, "127.0.0.1", done)))),
  );
  afterAll(() => servers.forEach((server) => server.close()));

  const config = (endpoint: string, proxyUrl?: string) =>
    kubeconfig({ servers: [{ name: "c", endpoint }], caCertPem: serving.certPem, user, proxyUrl });
  const signIn = async (text: string, override?: string) => (await tryKubeconfig(text, override)).signIn;

  test("directly", async () => {
    expect((await signIn(config(`127.0.0.1:${portOf(api)}`))).status).toBe(200);
  });

  test("through its own proxy-url", async () => {
    expect((await signIn(config("api.invalid:6443", `http://127.0.0.1:${portOf(httpProxy)}`))).status).toBe(200);
  });

  test("through a proxy, the certificate is held against the server's address", async () => {
    const proxy = `http://127.0.0.1:${portOf(httpProxy)}`;
    expect((await signIn(config("127.0.0.1:6443", proxy))).status).toBe(200);
    expect((await signIn(config("127.0.0.2:6443", proxy))).message).toBe("ERR_TLS_CERT_ALTNAME_INVALID");
  });

  test("through --proxy-url, which wins, and leaves the name to a SOCKS proxy", async () => {
    const text = config("api.invalid:6443", "http://proxy.invalid");
    expect((await signIn(text, `socks5://127.0.0.1:${portOf(socksProxy)}`)).status).toBe(200);
  });

  test("a proxy's refusal is not taken for the API server's", async () => {
    const text = config("other.invalid:6443", `http://127.0.0.1:${portOf(httpProxy)}`);
    expect(await signIn(text)).toEqual({ status: 0, message: "the proxy gave HTTP 403" });
  });

  test("one with no credential is not tried", async () => {
    const text = kubeconfig({
      servers: [{ name: "c", endpoint: "127.0.0.1:1" }],
      caCertPem: serving.certPem,
      user: { name: "none" },
    });
    expect(await tryKubeconfig(text)).toEqual({ certificatePems: [], viaProxy: false });
  });

  test("a broken kubeconfig is not quoted", async () => {
    await expect(tryKubeconfig("key: hush\n\t[")).rejects.toThrow(
      /^The stack's `kubeconfig` output is not a [a-z ]+\.$/,
    );
  });
});
