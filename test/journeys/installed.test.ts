import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { bootHosts, labClusterSettings, labLogin, removeHosts } from "../../lab";
import { pulumiToolchain } from "../../lab/pulumi";
import { describeInLab } from "../support/cluster";

const hostNames = ["installed-cp1", "installed-worker1"];

const sources = {
  async tarball(folder) {
    await execa("npm", ["pack", "--pack-destination", folder], { cwd: packageRoot });
    return path.join(
      folder,
      fs.readdirSync(folder).find((file) => file.endsWith(".tgz"))!,
    );
  },
  "git URL": async () => `git+file://${packageRoot}`,
};

describeInLab("the library in a project of someone else's", () => {
  afterAll(() => removeHosts(hostNames));

  test.each(Object.keys(sources))("from a %s it type-checks, builds a cluster and verifies it", async (source) => {
    const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-consumer-"));
    const { command, env } = await pulumiToolchain();
    const run = (program, ...args) => execa(program, args, { cwd, env });
    const write = (file, text) => fs.writeFileSync(path.join(cwd, file), text);
    write("package.json", "{}");
    write("Pulumi.yaml", "name: consumer\nmain: index.js\nruntime: { name: nodejs, options: { typescript: false } }\n");
    write("index.ts", fs.readFileSync(path.join(__dirname, "../support/programs/consumer.ts")));
    await execa("npm", ["install", await sources[source](cwd), "@pulumi/pulumi@3.248.0", "typescript@5.9"], { cwd });
    await run("npx", "tsc", "--strict", "--skipLibCheck", "--module", "node16", "--target", "es2022", "index.ts");

    await removeHosts(hostNames);
    const { user, privateKey } = labLogin();
    const [cp1, worker1] = (await bootHosts(hostNames)).map(({ address, hostKey }) => ({ address, hostKey, user }));
    const plain = Object.entries({ cp1, worker1, mirrors: labClusterSettings() });
    await run(command, "stack", "init", "installed");
    try {
      await run(
        command,
        "config",
        "set-all",
        ...plain.flatMap(([key, value]) => ["--plaintext", `${key}=${JSON.stringify(value)}`]),
      );
      await execa(command, ["config", "set", "--secret", "privateKey"], { cwd, env, input: privateKey });
      await run(command, "up", "--yes", "--skip-preview");
      expect((await run("npx", "--no", "bulkhead", "verify")).stdout).toContain("2 distinct identities");
    } finally {
      await run(command, "stack", "rm", "--yes", "--force");
      fs.rmSync(cwd, { recursive: true });
    }
  });
});
