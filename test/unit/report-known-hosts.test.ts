import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { packageRoot } from "../../components/package-files";
import { keyscanOf } from "../support/host-keys";
import { at, report } from "../support/report";

test("a throwaway stack finds ssh.knownHostsFile from the real project's folder", async () => {
  const main = path.join(packageRoot, "dist/stacks/index.js");
  const config = {
    "mine:kubernetesVersion": "1.34.3",
    "mine:nodeSubnet": "10.213.0.0/24",
    "mine:ssh": { knownHostsFile: "known_hosts" },
    "mine:nodes": [{ name: "cp1", role: "control-plane", address: "10.213.0.201" }],
  };
  fs.mkdirSync(at("project"));
  fs.writeFileSync(at("project/Pulumi.yaml"), YAML.stringify({ name: "mine", runtime: "nodejs", main }));
  fs.writeFileSync(at("project/Pulumi.prod.yaml"), YAML.stringify({ config }));
  fs.writeFileSync(at("project/known_hosts"), keyscanOf("10.213.0.201"));
  expect(await report("--throwaway", "--stack", "prod", "--cwd", "project")).toMatchObject({
    exitCode: 0,
    markdown: expect.stringContaining("**Passed**"),
  });
});
