// examples/incus under the real engine. Its `incus` runs nothing of a step: it writes down what it was sent.
import execa from "execa";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import incusKind from "../../examples/incus/kind";
import { pulumiToolchain } from "../../lab/pulumi";
import { OwnHostProject } from "../support/own-host-project";
import { payloadOf } from "../support/released-state";

const onLinux = process.platform === "linux" ? describe : describe.skip;
const script = `echo "it's $HOME"! \`id\` \\ \n[[ ! -e x ]]`;

describe("a host that is built on stepCommand", () => {
  const project = new OwnHostProject(`cd "\${0%/*}/.."
[[ ! -e refuse ]] || { echo "no such instance" >&2; exit 1; }
printf %s "$3" >command; cat >stdin`);
  const read = (name: string) => fs.readFileSync(project.file(name), "utf8");
  const forget = () => fs.rmSync(project.file("command"), { force: true });

  async function pulumi(...args: string[]) {
    const { command, env } = await pulumiToolchain();
    return project.run(command, [...args, "--non-interactive"], env);
  }

  function up(word: string) {
    const step = {
      id: "one",
      script,
      undo: "undone",
      deadlineSeconds: 9,
      settings: { WORD: word },
      files: { "a.key": "hush" },
    };
    project.write(
      "program/index.js",
      `new (require("./host").IncusHost)("vm1", "10.0.0.1").run("one", ${JSON.stringify(step)});`,
    );
    return pulumi("up", "--yes", "--skip-preview");
  }

  /** The last three arguments that a shell would give to the step's runner. */
  async function runnerArguments() {
    const { stdout } = await execa("sh", ["-c", `bash() { printf '%s\\0' "$@"; }\n${read("command")}`]);
    return stdout.split("\0").slice(-4, -1);
  }

  beforeAll(() => pulumi("stack", "init", project.stack));
  afterAll(() => pulumi("stack", "rm", "--yes", "--force").finally(project.remove));

  test("sends the script unchanged, and the values apart from it and secret in state", async () => {
    await up("first");
    expect(await runnerArguments()).toEqual(["bulkhead", "9", script]);
    expect(payloadOf({ stdin: read("stdin") })).toEqual({ WORD: "first", "a.key": "hush" });
    expect(await pulumi("stack", "export")).not.toContain(read("stdin"));
  });

  test("runs a step again only if it changed or failed", async () => {
    forget();
    await up("first");
    expect(fs.existsSync(project.file("command"))).toBe(false);
    project.write("refuse", "");
    await expect(up("second")).rejects.toThrow("no such instance");
    fs.rmSync(project.file("refuse"));
    await up("second");
    expect([(await runnerArguments())[2], payloadOf({ stdin: read("stdin") }).WORD]).toEqual([script, "second"]);
  });

  test("runs the undo when the step is deleted", async () => {
    await pulumi("destroy", "--yes", "--skip-preview");
    expect([(await runnerArguments())[2], payloadOf({ stdin: read("stdin") }).WORD]).toEqual(["undone", "second"]);
  });
});

onLinux("the example's kind, with this machine as the instance", () => {
  let project: OwnHostProject;
  beforeAll(() => (project = new OwnHostProject('exec "$@"')));
  afterAll(() => project.remove());

  /** Through the CLI's own lookup. */
  const withRemote = (work: string) =>
    project.run(process.execPath, [
      "-e",
      `require("./node_modules/bulkhead/dist/cli/remote")
        .withRemote({ kind: "incus", instance: "vm1" }, ${work}).then((result) => console.log(JSON.stringify(result)))`,
    ]);

  test("gives a script its settings, and a failure as a result", async () => {
    const printed = await withRemote(`(remote) => remote.run('printf %s "$A"; exit 3', { A: "a b;$c" })`);
    expect(JSON.parse(printed)).toEqual({ exitCode: 3, stdout: "a b;$c", stderr: "" });
  });

  test("copies a binary file both ways, privately", async () => {
    const bytes = randomBytes(300_000);
    fs.writeFileSync(project.file("source"), bytes);
    await withRemote(
      `(remote) => remote.upload("new/there", "source").then(() => remote.download("new/there", "back"))`,
    );
    for (const file of ["new/there", "back"].map((name) => project.file(name))) {
      expect([fs.readFileSync(file).equals(bytes), fs.statSync(file).mode & 0o777]).toEqual([true, 0o600]);
    }
    await expect(withRemote(`(remote) => remote.download("missing", "back")`)).rejects.toThrow(
      "Could not copy missing",
    );
  });

  test("refuses a name that would pass for an option", async () => {
    await expect(incusKind.connect({ kind: "incus", instance: "--help" }).run("true")).rejects.toThrow(
      "no instance's name",
    );
  });
});
