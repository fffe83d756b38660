// `npm run reference` writes the editors' schema and the config reference from the schema that checks the config.
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { packageRoot } from "../components/package-files";
import { stackConfigSchema } from "./config";

type Schema = z.core.JSONSchema.JSONSchema;

const secret: Schema = { type: "object", properties: { secure: { type: "string" } }, required: ["secure"] };

function configSchema(): Schema {
  return z.toJSONSchema(stackConfigSchema, {
    io: "input",
    unrepresentable: "any",
    target: "draft-7",
    // zod leaves both out for a field that it trims or converts first.
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
      if (zodSchema instanceof z.ZodObject) {
        const { shape } = zodSchema;
        jsonSchema.required = Object.keys(shape).filter((key) => !z.safeParse(shape[key], undefined).success);
      }
    },
  });
}

/** In a stack's file any text may be encrypted, and YAML may have read it as a number. */
function asWritten(key: string, value: Schema): unknown {
  if (value?.type !== "string" || value.enum || key === "propertyNames") return value;
  const { description, default: fallback } = value;
  return {
    description,
    default: fallback,
    anyOf: [{ type: ["string", "number", "boolean"] }, { $ref: "#/definitions/secret" }],
  };
}

function stackFileSchema(): string {
  const { $schema, properties = {}, required = [] } = configSchema();
  const config = {
    type: "object",
    properties: Object.fromEntries(Object.entries(properties).map(([key, value]) => [`bulkhead:${key}`, value])),
    required: required.map((key) => `bulkhead:${key}`),
    patternProperties: { "^(?!bulkhead:)": {} },
    additionalProperties: false,
  };
  const file = JSON.parse(JSON.stringify({ $schema, title: "A Bulkhead stack", properties: { config } }, asWritten));
  return `${JSON.stringify({ ...file, definitions: { secret } }, undefined, 2)}\n`;
}

function rows(schema: Schema, prefix: string): string[] {
  return Object.entries((schema.properties ?? {}) as Record<string, Schema>).flatMap(([name, field]) => {
    const key = prefix + name;
    const shown = field.default === undefined ? "" : JSON.stringify(field.default);
    const fallback = schema.required?.includes(name) ? "required" : /^(|""|{}|\[])$/.test(shown) ? "" : `\`${shown}\``;
    const own = field.description ? [`| \`${key}\` | ${fallback} | ${field.description} |`] : [];
    const [item, entry] = [field.items ?? {}, field.additionalProperties || {}] as [Schema, Schema];
    return [...own, ...rows(field, `${key}.`), ...rows(item, `${key}[].`), ...rows(entry, `${key}.NAME.`)];
  });
}

function referencePage(): string {
  return `# Stack config

Keys go under \`config:\` in \`stacks/Pulumi.<stack>.yaml\` with the prefix \`bulkhead:\`, as in the
[example](../stacks/Pulumi.ssh.yaml). \`Cluster\` takes the same settings as arguments. A change takes effect on the next
\`up\` or is refused at preview. All wrong values are reported together, and then what the stack's history forbids. Editors
can check a stack's file against
[config.schema.json](../stacks/config.schema.json). \`npm run reference\` writes that schema and this page.

| Key | Default | Meaning |
| --- | --- | --- |
${rows(configSchema(), "").join("\n")}
`;
}

export const generatedFiles = (): Record<string, string> => ({
  "stacks/config.schema.json": stackFileSchema(),
  "docs/config.md": referencePage(),
});

if (require.main === module) {
  for (const [file, text] of Object.entries(generatedFiles())) fs.writeFileSync(path.join(packageRoot, file), text);
}
