import fc from "fast-check";
import path from "node:path";
import { bootHosts, execOnHost, labLogin, removeHosts } from "../../lab";
import { LabStack } from "../../lab/pulumi";
import { describeInLab } from "../support/cluster";

describeInLab("a step on an SSH host", () => {
  const name = "steps-host";
  const on = async (script) => (await execOnHost(name, ["bash", "-c", script])).stdout;
  const pieces = [
    "'",
    '"',
    "\\",
    "\n",
    "\r\n",
    " ",
    "$(touch /root/ran)",
    "`touch /root/ran`",
    "${HOME}",
    "%n",
    "-",
    "end",
    "é",
    "日本語",
    "🙂",
  ];
  const texts = fc.sample(fc.stringOf(fc.constantFrom(...pieces), { minLength: 1 }), { seed: 1, numRuns: 60 });
  let stack, host;

  function up(extra = {}) {
    const encoded = texts.map((text) => Buffer.from(text).toString("base64"));
    stack.setConfig({ host, texts: encoded, ...extra }, ["host.privateKey"]);
    return stack.run(["up", "--yes", "--skip-preview"]);
  }

  beforeAll(async () => {
    await removeHosts([name]);
    const { address, hostKey } = (await bootHosts([name], { bare: true }))[0]!;
    host = { address, hostKey, user: labLogin().user, privateKey: labLogin().privateKey };
    await (await LabStack.open("steps")).remove();
    stack = await LabStack.open("steps", { program: path.join(__dirname, "../support/programs/payloads.js") });
  });
  afterAll(async () => {
    await stack?.remove();
    await removeHosts([name]);
  });

  test("an account without sudo is told what to change", async () => {
    await on("mv /etc/sudoers /etc/sudoers.kept; install -m 440 /dev/null /etc/sudoers");
    expect((await up()).all).toMatch(/^\s*bulkhead: Log in as root, or give this account sudo/m);
    await on("mv /etc/sudoers.kept /etc/sudoers");
  });

  test("any text reaches the script as it is, and none of it runs", async () => {
    expect(await up()).toMatchObject({ exitCode: 0 });
    const got = await on(
      `cd /root/got; for i in $(seq 0 ${texts.length - 1}); do for f in T$i T$i.setting; do base64 -w0 $f; echo; done; done`,
    );
    expect(got.split("\n").map((line) => Buffer.from(line, "base64").toString())).toEqual(
      texts.flatMap((text) => [text, text]),
    );
    expect(await on("ls /root/ran /run/bulkhead")).toBe("");
  });

  test("a step that passes its deadline is ended, with all that it started", async () => {
    expect((await up({ hang: "yes" })).all).toMatch(/^\s*The step ran past its deadline of 8 s/m);
    expect(await on("pidof sleep")).toBe("");
  });
});
