import { spawnSync } from "node:child_process";
import { createPrivateKey, X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { breakGlass, breakGlassCommand } from "../../../cli/break-glass";
import { currentEntries, parseKubeconfig } from "../../../cli/kubeconfig";
import type { RemoteFactory } from "../../../cli/remote";
import { kubeconfig } from "../../../components/plan/kubeconfig";
import { ca, inventoryOf, nodeNamed, temporaryFolder } from "./fixtures";

const root = temporaryFolder();
const disk = {
  "etc/kubernetes/pki/ca.crt": ca.certPem,
  "etc/kubernetes/pki/ca.key": ca.keyPem,
  "etc/bulkhead/member": "c1 cp1 1",
  "run/.keep": "",
};
for (const [name, text] of Object.entries(disk)) {
  fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
  fs.writeFileSync(path.join(root, name), text);
}

/** Runs the real script, with this machine's OpenSSL, over a made-up disk. */
const traffic: string[] = [];
const open: RemoteFactory = (): any => ({
  async run(script: string, settings: Record<string, string>) {
    const moved = `logger() { :; }\n${script.replace(/ \/(etc|run)\//g, ` ${root}/$1/`)}`;
    const env = { PATH: process.env.PATH, ...settings };
    const { status, stdout, stderr } = spawnSync("bash", ["--norc", "-c", moved], { env, encoding: "utf8" });
    traffic.push(...Object.values(settings), stdout);
    return { exitCode: status, stdout, stderr };
  },
  close: async () => {},
});

const cluster = {
  inventory: inventoryOf(nodeNamed("cp1", "control-plane")),
  kubeconfig: kubeconfig({
    servers: [{ name: "cp1", endpoint: "api.invalid:6443" }],
    caCertPem: ca.certPem,
    user: { name: "admin", certPem: "standing certificate", keyPem: "standing key" },
    proxyUrl: "socks5://127.0.0.1:1080",
  }),
};

(process.platform === "linux" ? describe : describe.skip)("break-glass", () => {
  test("issues system:masters for minutes, with a key that no host sees", async () => {
    const issued = parseKubeconfig((await breakGlass(cluster, { minutes: 5, open })).kubeconfig);
    const { user, cluster: server } = currentEntries(issued);
    const certificate = new X509Certificate(atob(user["client-certificate-data"]));
    expect(certificate.subject).toMatch(/^O=system:masters\nCN=bulkhead:break-glass:/);
    expect([certificate.verify(new X509Certificate(ca.certPem).publicKey), certificate.ca]).toEqual([true, false]);
    expect(certificate.checkPrivateKey(createPrivateKey(atob(user["client-key-data"])))).toBe(true);
    // It starts a minute early.
    expect(Math.round((Date.parse(certificate.validTo) - Date.parse(certificate.validFrom)) / 60_000)).toBe(6);
    expect([issued.users.length, server["proxy-url"]]).toEqual([1, "socks5://127.0.0.1:1080"]);
    expect(traffic.join()).not.toContain("PRIVATE KEY");
    expect(fs.readdirSync(path.join(root, "run"))).toEqual([".keep"]);
  });

  test("another cluster's control plane does not sign", async () => {
    const other = { ...cluster, inventory: { ...cluster.inventory, clusterId: "c2" } };
    await expect(breakGlass(other, { minutes: 5, open })).rejects.toThrow("cp1: it is not a member of this cluster");
  });

  test.each(["0", "61", "1.5", "10m", ""])("--minutes %j is refused", async (minutes) => {
    const command = breakGlassCommand()
      .exitOverride()
      .configureOutput({ writeErr: () => {} });
    await expect(command.parseAsync(["--minutes", minutes], { from: "user" })).rejects.toThrow("from 1 to 60");
  });
});
