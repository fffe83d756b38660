import MarkdownIt from "markdown-it";
import fs from "node:fs";
import sshpk from "sshpk";
import { LabStack } from "../../lab/pulumi";
import { at, idleCluster, report } from "../support/report";
import { sshKeyPair } from "../support/ssh-key-pair";

const [oldKey, newKey] = [sshKeyPair("old"), sshKeyPair("new `key` <b>@team</b>")];
const shown = ({ publicKey }: typeof oldKey) => sshpk.parseKey(publicKey).fingerprint().toString();

describe("a report on a stack with a history", () => {
  const name = "report-test";
  const node = (name: string, last: number, role = "worker") => ({ name, role, address: `10.213.0.${last}` });
  const [cp1, w1, w2, w3] = [node("cp1", 201, "control-plane"), node("w1", 202), node("w2", 203), node("w3", 204)];
  const object = (kind: string, name: string) => ({ apiVersion: "v1", kind, metadata: { name } });
  const built = {
    kubernetesVersion: "1.33.4",
    nodeSubnet: "10.213.0.0/24",
    // Nothing listens here, and a preview needs nothing to.
    externalEndpoint: "127.0.0.1:1",
    hostKey: oldKey.publicKey,
    nodes: [cp1, w1, w2],
    authorizedKeys: { ops: [oldKey.publicKey], root: [oldKey.publicKey] },
    addons: { manifests: [object("Namespace", "shop"), object("Service", "web")] },
  };
  let stack: LabStack;

  function reportOn(changes: object, ...args: string[]) {
    stack.setConfig({ cluster: JSON.stringify({ ...built, ...changes }) });
    return report("--stack", name, ...args);
  }

  beforeAll(async () => {
    await (await LabStack.open(name, { program: idleCluster })).remove();
    stack = await LabStack.open(name, { program: idleCluster });
    stack.setConfig({ cluster: JSON.stringify(built) });
    expect(await stack.run(["up", "--yes", "--skip-preview"])).toMatchObject({ exitCode: 0 });
  });

  afterAll(() => stack?.remove());

  test("says so when nothing changes", async () => {
    const { exitCode, markdown } = await reportOn({});
    expect(markdown).toBe("## Preview of `report-test`\n\n**Passed**, with no finding. Nothing changes.\n");
    expect(exitCode).toBe(0);
  });

  test("tells which nodes, keys and rights change, the destructive first", async () => {
    const { exitCode, markdown, section } = await reportOn({
      nodes: [cp1, w1, w3],
      kubelet: { maxPods: 50 },
      authorizedKeys: { ops: [`environment="TOKEN=hush" ${newKey.publicKey}`], root: [] },
      controlPlaneController: {},
    });
    expect(exitCode).toBe(0);
    expect(markdown.match(/^### .*/gm)).toEqual(["### Destructive changes", "### Settings", "### Other changes"]);
    expect(markdown.split("\n")[2]).toBe("- **1 node is wiped**, with its local data: `w2`");
    expect(markdown).toContain("**The kubelet restarts** on 2 nodes, with no drain: `cp1`, `w1`");
    expect(section("Destructive changes")).toEqual([
      "- **Drain, remove and wipe** workers: `w2`",
      "- **Remove every SSH key** of `root`: `cp1`, `w1`",
      `- **Remove** SSH key \`${shown(oldKey)} old\` from \`ops\`: \`cp1\`, \`w1\``,
    ]);
    expect(section("Other changes")).toEqual(
      expect.arrayContaining([
        "- **Join** workers: `w3`",
        "- **Reconfigure** control planes: `cp1`",
        expect.stringMatching(
          /^- \*\*Add\*\* SSH key `` SHA256:\S+ new `key` <b>@team<\/b> \(environment\) `` to `ops`/,
        ),
        expect.stringMatching(/^- \*\*Grant\*\*, in `Role default\//),
        "  - `get, list, watch, create, update, patch, delete` on `secrets`",
      ]),
    );
    expect(markdown).toContain(shown(newKey));
    expect(markdown).not.toContain("hush");
  });

  test("tells which nodes an upgrade drains, and which are lost", async () => {
    const { section } = await reportOn({ kubernetesVersion: "1.34.3", nodes: [cp1, w1, { ...w2, lost: true }] });
    expect(section("Destructive changes")).toEqual([
      "- **Drain** control planes in turn, to upgrade from `1.33.4` to `1.34.3`: `cp1`",
      "- **Drain** workers in turn, to upgrade from `1.33.4` to `1.34.3`: `w1`",
      "- **Remove** lost workers, with no drain and no contact: `w2`",
    ]);
  });

  test("tells what a reboot drains, and which keys go with their entry", async () => {
    const { section } = await reportOn({ reboot: "patches", authorizedKeys: { root: built.authorizedKeys.root } });
    expect(section("Destructive changes")).toEqual([
      "- **Drain** control planes in turn, to reboot: `cp1`",
      "- **Drain** workers in turn, to reboot: `w1`, `w2`",
      "- **Stop managing** the SSH keys of `ops`; those that Bulkhead wrote go: `cp1`, `w1`, `w2`",
    ]);
  });

  const opening = (markdown: string) => markdown.split("\n\n")[1]!.split("\n");

  test("names a setting's old and new value and what restarts, and hides a secret", async () => {
    const { markdown, section } = await reportOn({
      kubelet: { maxPods: 2, allowedUnsafeSysctls: ["kernel.*"] },
      registries: { "r.example": { username: "u", password: "hush-hush" } },
    });
    expect(opening(markdown)).toContain("- **The kubelet restarts** on 3 nodes, with no drain: `cp1`, `w1`, `w2`");
    expect(section("Settings")).toEqual(
      expect.arrayContaining([
        '- `kubelet.allowedUnsafeSysctls` unset → `["kernel.*"]`',
        "- `kubelet.maxPods` unset → `2`",
        expect.stringMatching(/password` is set \(not shown\)/),
      ]),
    );
    expect(markdown).not.toContain("hush");
  });

  test("names the objects that leave the manifests, and passes on a warning of a misspelt setting", async () => {
    const { markdown, section } = await reportOn({ addons: {}, kubelet: { maxPod: 2 } });
    expect(opening(markdown)[0]).toBe("- **1 object of `addons.manifests` will be deleted.**");
    expect(section("Destructive changes")).toEqual([
      "- **Delete** objects, if `addons.manifests` made them: `Service web`",
    ]);
    expect(section("Other changes")).toContain("- **Stop managing**, and leave: `Namespace shop`");
    expect(section("Warnings")).toEqual([expect.stringContaining("Did you mean maxPods?")]);
  });

  test("opens with the worst consequence", async () => {
    expect(opening((await reportOn({ nodes: [cp1] })).markdown)[0]).toContain("**No worker remains.**");
    expect(opening((await reportOn({ apiServer: { extraArgs: { v: 2 } } })).markdown)[0]).toContain(
      "**The API pauses**",
    );
  });

  const weakKey = "<img> [a](b) @team";

  test("fails on a mandatory finding, and still lists the changes", async () => {
    const { exitCode, markdown, section, sarif } = await reportOn({
      weakKey,
      nodes: [cp1, w1, { ...w2, incarnation: 2 }],
    });
    expect(exitCode).toBe(1);
    expect(markdown).toContain("**Blocked** by 1 mandatory finding.");
    expect(section("Destructive changes")[0]).toBe("- **Wipe and rejoin** workers: `w2`");
    expect(section("Policy findings")).toEqual([
      expect.stringMatching(/^- \*\*Mandatory\*\* `strong-keys` \(\w+\): \\<img.*Fix: /),
    ]);
    expect(new MarkdownIt({ html: true }).render(markdown)).not.toMatch(/<img|<a /);
    expect(sarif.results).toMatchObject([
      { ruleId: "strong-keys", level: "error", locations: [{ logicalLocations: [{ name: weakKey }] }] },
    ]);
    expect(sarif.tool.driver.rules).toMatchObject([{ id: "strong-keys", help: { text: expect.any(String) } }]);
  });

  test("passes with an exemption, and still reports it", async () => {
    const expires = new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10);
    const exemptions = [{ resource: "weak", reason: "a test", expires }];
    fs.writeFileSync(at("policy.json"), JSON.stringify({ "strong-keys": { exemptions } }));
    const { exitCode, section, sarif } = await reportOn({ weakKey: "weak" }, "--policy-pack-config", "policy.json");
    expect(exitCode).toBe(0);
    expect(section("Policy findings")).toEqual([expect.stringMatching(/^- Exempt `strong-keys`/)]);
    expect(sarif.results).toMatchObject([
      { level: "warning", suppressions: [{ justification: `Exempt until ${expires} (a test)` }] },
    ]);
  });

  test.each([
    ["the ledger refuses a change", { podSubnet: "10.200.0.0/16" }, [], "podSubnet: Fixed for the cluster's life"],
    ["the program quotes a key", { crash: oldKey.privateKey }, [], "bad: [secret]"],
    ["the pack's config is missing", {}, ["--policy-pack-config", "missing.json"], "missing.json"],
  ])("fails with the reason when %s", async (_, changes, args, reason) => {
    const { exitCode, markdown, sarif } = await reportOn(changes, ...args);
    expect(exitCode).toBe(1);
    expect(markdown).toContain("**The preview failed**");
    expect(markdown).toContain(reason);
    expect(markdown).not.toContain("printed by the program");
    expect(sarif.invocations).toMatchObject([{ executionSuccessful: false }]);
  });

  test("drains no node that never joined, and wipes none that was never prepared", async () => {
    const w4 = node("w4", 205);
    for (const changes of [
      { nodes: [cp1, w1, w2, w3], failing: ["w3-node"] },
      { nodes: [cp1, w1, w2, w3, w4], failing: ["w3-node", "w4-prepare"] },
    ]) {
      stack.setConfig({ cluster: JSON.stringify({ ...built, ...changes }) });
      expect((await stack.run(["up", "--yes", "--skip-preview"])).all).toContain("This step fails.");
    }
    const { section } = await reportOn({});
    expect(section("Destructive changes")).toEqual(["- **Wipe** workers that never finished joining: `w3`"]);
    expect(section("Other changes")).toContain("- **Forget** workers that were never prepared, with no contact: `w4`");
  });
});
