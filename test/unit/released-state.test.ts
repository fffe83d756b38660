import fs from "node:fs";
import path from "node:path";
import { LabStack } from "../../lab/pulumi";

// Each folder is the config and `pulumi stack export` of a lab cluster, since destroyed, as one release left it.
// Their leaves last ten years, so that none is due for renewal.
const fixtures = path.join(__dirname, "fixtures/released-state");
const env = { PULUMI_CONFIG_PASSPHRASE: "fixture" };

test.each(fs.readdirSync(fixtures))("state from %s previews with nothing replaced or deleted", async (release) => {
  await (await LabStack.open("released")).remove();
  const stack = await LabStack.open("released");
  try {
    fs.copyFileSync(path.join(fixtures, release, "config.yaml"), path.join(stack.dir, "Pulumi.released.yaml"));
    const state = path.join(fixtures, release, "state.json");
    expect(await stack.run(["stack", "import", "--file", state], { env })).toMatchObject({ exitCode: 0 });
    const { steps, changeSummary } = JSON.parse((await stack.run(["preview", "--json"], { env })).stdout);
    expect(changeSummary.same).toBeGreaterThan(30);
    // A default provider is named after its version, and holds nothing.
    const lost = steps.filter(({ op, urn }) => /replace|delete/.test(op) && !urn.includes("::default"));
    expect(lost.map(({ op, urn }) => `${op} ${urn}`)).toEqual([]);
  } finally {
    await stack.remove();
  }
});
