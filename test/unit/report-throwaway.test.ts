import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import YAML from "yaml";
import { packageRoot } from "../../components/package-files";
import { backendDir } from "../../lab/toolchain/paths";
import { at, idleCluster, report } from "../support/report";
import { sshKeyPair } from "../support/ssh-key-pair";

const { publicKey } = sshKeyPair();

describe("a report on a throwaway stack", () => {
  const server = net.createServer((socket) => socket.destroy());
  const dialled = jest.fn();
  const stacks = path.join(backendDir, ".pulumi/stacks/mine");
  const throwaways = () =>
    fs.existsSync(stacks) ? fs.readdirSync(stacks).filter((name) => name.startsWith("throwaway-")) : [];

  beforeAll(() => once(server.on("connection", dialled).listen(0, "127.0.0.1"), "listening"));
  afterAll(() => void server.close());

  function writeStack(main: string, config: object) {
    const text = YAML.stringify({
      secretsprovider: "azurekeyvault://made-up.invalid/keys/a",
      encryptedkey: "AAAA",
      config,
    });
    fs.writeFileSync(at("Pulumi.yaml"), YAML.stringify({ name: "mine", runtime: "nodejs", main }));
    fs.writeFileSync(at("Pulumi.prod.yaml"), text);
    return text;
  }

  test("checks Bulkhead's program with no secret, touches no host, and leaves nothing", async () => {
    const { port } = server.address() as net.AddressInfo;
    const text = writeStack(path.join(packageRoot, "dist/stacks/index.js"), {
      "mine:kubernetesVersion": "1.34.3",
      "mine:nodeSubnet": "10.213.0.0/24",
      "mine:externalEndpoint": `127.0.0.1:${port}`,
      "mine:ssh": { port, privateKey: { secure: "v1:not:readable" } },
      "mine:ca": { certPem: "a real one", keyPem: { secure: "v1:not:readable" } },
      "mine:nodes": [
        { name: "cp1", role: "control-plane", address: "10.213.0.201", sshAddress: "127.0.0.1", hostKey: publicKey },
      ],
      "mine:authorizedKeys": { root: [publicKey] },
      "mine:controlPlaneController": { secretNamespaces: ["fleet"] },
    });
    const before = throwaways();
    const { exitCode, markdown } = await report("--throwaway", "--stack", "acme/prod");
    expect(markdown).toContain("**Passed**, with no finding. This ran on a throwaway stack");
    expect(exitCode).toBe(0);
    expect(dialled).not.toHaveBeenCalled();
    expect(throwaways()).toEqual(before);
    expect(fs.readFileSync(at("Pulumi.prod.yaml"), "utf8")).toBe(text);
  });

  test("blocks there too, and places the finding in the stack's file", async () => {
    const nodes = [{ name: "cp1", role: "control-plane", address: "10.213.0.201" }];
    const cluster = {
      kubernetesVersion: "1.34.3",
      nodeSubnet: "10.213.0.0/24",
      hostKey: publicKey,
      nodes,
      weakKey: "weak",
    };
    writeStack(idleCluster, { "mine:cluster": JSON.stringify(cluster) });
    const { exitCode, sarif } = await report("--throwaway", "--stack", "prod");
    expect(exitCode).toBe(1);
    expect(sarif.results[0].locations[0].physicalLocation.artifactLocation.uri).toBe("Pulumi.prod.yaml");
  });

  test("names a stack's file that is missing", () =>
    expect(report("--throwaway", "--stack", "other")).rejects.toThrow(/There is no .*Pulumi.other.yaml/));
});
