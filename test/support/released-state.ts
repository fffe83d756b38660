// What today's program would do to a stack that an earlier release left.
import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { LabStack } from "../../lab/pulumi";

export interface PlannedResource {
  name: string;
  type: string;
  op: "same" | "create" | "update" | "replace" | "delete";
  /** Inputs, with secrets in the clear. */
  before?: any;
  after?: any;
}

const env = { PULUMI_CONFIG_PASSPHRASE: "fixture", PULUMI_EXPERIMENTAL: "true" };

const parseRevealed = (json: string) =>
  JSON.parse(json, (_, value) => (typeof value?.plaintext === "string" ? parseRevealed(value.plaintext) : value));

/** Previews the fixture in `folder`. Only a saved plan shows the new value of a secret input. */
export async function planUpdate(folder: string, edit = (config: string) => config): Promise<PlannedResource[]> {
  await (await LabStack.open("released")).remove();
  const stack = await LabStack.open("released");
  const planFile = path.join(stack.dir, "plan.json");
  async function pulumi(...args: string[]) {
    const { failed, stdout, all } = await stack.run(args, { env });
    if (failed) throw new Error(`pulumi ${args.join(" ")} failed:\n${all}`);
    return stdout;
  }
  try {
    const config = edit(fs.readFileSync(path.join(folder, "config.yaml"), "utf8"));
    fs.writeFileSync(path.join(stack.dir, "Pulumi.released.yaml"), config);
    await pulumi("stack", "import", "--file", path.join(folder, "state.json"));
    const { resources } = parseRevealed(await pulumi("stack", "export", "--show-secrets")).deployment;
    await pulumi("preview", "--save-plan", planFile, "--show-secrets");
    const { resourcePlans } = parseRevealed(fs.readFileSync(planFile, "utf8"));
    return Object.entries(resourcePlans).map(([urn, plan]) =>
      planned(
        urn,
        plan,
        resources.find((old) => old.urn === urn),
      ),
    );
  } finally {
    fs.rmSync(planFile, { force: true });
    await stack.remove();
  }
}

function planned(urn: string, { steps, goal }: any, old): PlannedResource {
  const [, , types = "", name = ""] = urn.split("::");
  const { adds, updates, deletes = [] } = goal?.inputDiff ?? {};
  const inputs = Object.entries({ ...old?.inputs, ...adds, ...updates }).filter(([key]) => !deletes.includes(key));
  return {
    name,
    type: types.split("$").at(-1)!,
    op: steps.includes("replace") ? "replace" : steps[0],
    before: old?.inputs,
    after: goal && Object.fromEntries(inputs),
  };
}

/** The settings and files that a step sends, from the inputs of a Command or a Run Command. */
export function payloadOf({ stdin, protectedParameters }: any): Record<string, string> {
  const encoded = stdin ?? protectedParameters[0].value;
  if (!encoded.startsWith("H4sI")) throw new Error("A preview does not know this payload, so it cannot be compared.");
  const fields = gunzipSync(Buffer.from(encoded, "base64")).toString().split("\0");
  const values = {};
  for (let at = 0; fields[at] !== "end"; at += 3) values[fields[at + 1]!] = fields[at + 2];
  return values;
}
