// The lookup runs from dist/ in a process of its own, where modules load as they do for a user.
import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { Facts } from "../../../cli/verify/facts";
import { retentionProbe } from "../../../cli/verify/retention";
import { hostRuns, probeScript } from "../../../cli/verify/runs";
import { packageRoot } from "../../../components/package-files";
import { inventoryOf, nodeNamed, temporaryFolder } from "./fixtures";

const root = temporaryFolder();
const kind = "{ connect: ({ id }) => ({ run: async () => ({ stdout: `reached ${id}` }), close: async () => {} }) }";

function project(hostKinds: unknown, files: Record<string, string> = {}) {
  const folder = fs.mkdtempSync(path.join(root, "project-"));
  const all = { "Pulumi.yaml": "name: p", "package.json": JSON.stringify({ bulkhead: { hostKinds } }), ...files };
  for (const [name, text] of Object.entries(all)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

const node = async (script: string, ...args: string[]) =>
  (await execa("node", ["-e", script, ...args], { cwd: packageRoot })).stdout;

const reach = (cwd: string, name = "mine") =>
  node(
    `const { projectRemotes, withRemote } = require("./dist/cli/remote");
    withRemote({ kind: process.argv[2], id: 7 }, (remote) => remote.run("true"), projectRemotes(process.argv[1]))
      .then(({ stdout }) => stdout, ({ message }) => message).then(console.log)`,
    cwd,
    name,
  );

describe("a project's own kind", () => {
  test.each([
    ["./kind.ts", "kind.ts", `const kind: object = ${kind}; export default kind;`],
    ["./kind.mjs", "kind.mjs", `export default ${kind};`],
    ["./kind", "kind.js", `module.exports = ${kind};`],
    ["./compiled.js", "compiled.js", `exports.__esModule = true; exports.default = ${kind};`],
    ["a-package", "node_modules/a-package/index.js", `module.exports = ${kind};`],
  ])("is loaded from %s", async (specifier, file, text) => {
    expect(await reach(project({ mine: specifier }, { [file]: text }))).toBe("reached 7");
  });

  test("is found from a folder below the project, whose own package.json does not count", async () => {
    const folder = project({ mine: "./kind.js" }, { "kind.js": `module.exports = ${kind}`, "sub/package.json": "{}" });
    expect(await reach(path.join(folder, "sub"))).toBe("reached 7");
  });

  test.each(["./kind.js", "a-package", "constructor"])("is never loaded because the state names %s", async (name) => {
    const text = `module.exports = ${kind}`;
    const folder = project({}, { "kind.js": text, "node_modules/a-package/index.js": text });
    expect(await reach(folder, name)).toMatch(
      /is unknown\. Name its module under bulkhead\.hostKinds in .*package\.json/,
    );
  });

  test("cannot take a built-in kind's place", async () => {
    const folder = project({ ssh: "./kind.js" }, { "kind.js": `module.exports = ${kind}` });
    const script = `require("./dist/cli/remote/kinds").hostKinds(process.argv[1])("ssh").then((k) => console.log(k.connect.name))`;
    expect(await node(script, folder)).toBe("sshRemote");
  });

  test.each<[unknown, Record<string, string>, string]>([
    [["./kind.js"], {}, "must map each kind to a module"],
    [{ mine: "./kind.js" }, {}, "cannot be loaded: Cannot find module"],
    [{ mine: "./kind.js" }, { "kind.js": "exports.open = () => {}" }, "must export a HostKind as its default"],
    [{}, { "package.json": "{" }, "package.json: "],
  ])("listed as %j with %j is refused", async (hostKinds, files, message) => {
    expect(await reach(project(hostKinds, files))).toContain(message);
  });

  test("asks for --cwd outside a project", async () => {
    expect(await reach(root)).toContain("Point --cwd at the Pulumi project");
  });
});

test("the built-in kinds need no project, and the commands that use them load no azure-native", async () => {
  const script = `for (const name of ["verify", "check", "backup", "restore", "break-glass"]) require("./dist/cli/" + name);
    Promise.all(["ssh", "azure"].map(require("./dist/cli/remote/kinds").hostKinds(process.argv[1])))
      .then(() => console.log(Object.keys(require.cache).join("\\n")))`;
  const loaded = await node(script, root);
  expect(loaded).toContain("components/azure/remote/transfer.js");
  expect(loaded).not.toMatch(/@pulumi\/azure-native|@azure\//);
});

describe("a kind's retention probe", () => {
  test("is sent only to that kind's nodes", () => {
    const worker = nodeNamed("w1", "worker");
    const runOf = hostRuns(inventoryOf(worker));
    const { script, settings } = runOf(worker, { probe: "echo kept", judge: jest.fn() });
    expect([script.includes(retentionProbe), settings.RETENTION_PROBE]).toEqual([true, "echo kept"]);
    expect(JSON.stringify(runOf(worker))).not.toContain("RETENTION_PROBE");
  });

  test.each([
    ["echo kept", [["kept"]]],
    ["printf 'one\\nend'", [["one end"]]],
    ["seq -s '' 9999", [[expect.stringMatching(/^\d{200}$/)]]],
    ["echo kept; exit 3", []],
    ["if (", []],
  ])("%j leaves the other facts whole", async (RETENTION_PROBE, facts) => {
    const { stdout } = await execa("bash", ["--norc", "-c", probeScript([], [retentionProbe])], {
      env: { RETENTION_PROBE },
    });
    expect(Facts.parse(stdout).all("retention")).toEqual(facts);
  });
});
