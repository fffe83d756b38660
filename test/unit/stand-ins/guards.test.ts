import execa from "execa";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { packageRoot } from "../../../components/package-files";
import { remoteCommand } from "../../../lab/plugins/command/remote-command";
import { failuresOf, requireLabAddress, unknown } from "../../../lab/plugins/framework";
import { connect } from "../../../lab/plugins/kubernetes/cluster";
import { kindOf } from "../../../lab/plugins/kubernetes/kinds";
import { settingsSchema } from "../../../lab/plugins/kubernetes/settings";

const context = { name: "test", preview: false } as any;

test.each([
  "command/main.js",
  "tls/main.js",
  "kubernetes/main.js",
  "nodejs/language-host.js",
  "nodejs/dynamic-provider.js",
  "nodejs/policy-analyzer.js",
])("%s does not start for another backend", async (module) => {
  const env = { PULUMI_BACKEND_URL: "file://elsewhere" };
  const main = path.join(packageRoot, "dist/lab/plugins", module);
  expect(await execa("node", [main], { env, reject: false, timeout: 60_000 })).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("serves only the lab's backend"),
  });
});

describe("addresses", () => {
  // Nothing can leave this test, even if a guard is broken.
  beforeEach(() => {
    const refuse = () => {
      throw new Error("dialled");
    };
    jest.spyOn(net, "connect").mockImplementation(refuse);
    jest.spyOn(https, "request").mockImplementation(refuse);
  });
  afterEach(() => jest.restoreAllMocks());

  test.each(["10.213.0.2", "127.0.0.1", "::1", "localhost"])("%s is in the lab", (host) => {
    expect(() => requireLabAddress(host)).not.toThrow();
  });

  test.each(["10.213.1.2", "192.0.2.1", "2001:db8::1", "10.213.0.2.example", ""])("%j is not", (host) => {
    expect(() => requireLabAddress(host)).toThrow("connects only to the lab");
  });

  test.each([
    { host: "192.0.2.1" },
    { host: "192.0.2.1", proxy: { host: "127.0.0.1" } },
    { host: "127.0.0.1", proxy: { host: "192.0.2.1" } },
  ])("a command refuses %j", async (connection) => {
    await expect(remoteCommand.create({ connection, create: "true" }, context)).rejects.toThrow("not to 192.0.2.1");
  });

  test.each([{ server: "https://192.0.2.1" }, { server: "https://127.0.0.1", "proxy-url": "http://192.0.2.1" }])(
    "a cluster at %j counts as unreachable",
    async (cluster) => {
      const kubeconfig = JSON.stringify({
        contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
        clusters: [{ name: "a", cluster }],
        users: [{ name: "a", user: {} }],
      });
      expect((await connect(settingsSchema.parse({ kubeconfig, context: "a" }))).problem).toContain("not to 192.0.2.1");
    },
  );
});

describe("what is not implemented", () => {
  test("is refused by name, without its value", async () => {
    const news = { connection: { host: unknown, port: unknown, password: "hushhush" }, environment: {} };
    const { failures } = await remoteCommand.check(news, {}, context);
    expect(failures).toEqual([
      { reason: expect.stringContaining("does not implement connection.password") },
      { reason: expect.stringContaining("does not implement environment") },
    ]);
  });

  test("includes other kinds, and the kubeconfig of whoever runs Pulumi", () => {
    expect(kindOf("kubernetes:apps/v1:Deployment")).toBeUndefined();
    for (const settings of [{}, { kubeconfig: "" }]) {
      expect(failuresOf(settingsSchema, settings)).toEqual([{ reason: expect.stringContaining("never falls back") }]);
    }
  });
});
