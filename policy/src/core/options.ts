import type { PolicyConfigSchema } from "@pulumi/policy";
import { z } from "zod";
import { type Exemption, exemptionSchema } from "./exemptions";
import { memoize } from "./resource";
import type { Rule } from "./rule";
import type { Fields } from "./values";

export type Options = Fields & { exemptions: Exemption[]; enforceNew: boolean };

const schemaOf = memoize((rule: Rule) => {
  const shape = {
    ...rule.options,
    exemptions: z.array(exemptionSchema).default([]),
    enforceNew: z.boolean().default(false),
  };
  const known = ["enforcementLevel", ...Object.keys(shape)].join(", ");
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? `No option is named ${issue.keys.join(" or ")}. Use ${known}.` : undefined,
  });
});

/** Throws an error that names every wrong option. */
export function parseOptions(rule: Rule, config: unknown): Options {
  const { data, error } = schemaOf(rule).safeParse(config);
  if (data) return data;
  throw new Error(error.issues.map(({ path, message }) => `${[rule.name, ...path].join(".")}: ${message}`).join("\n"));
}

export function configSchemaOf(rule: Rule): PolicyConfigSchema {
  const { properties } = z.toJSONSchema(schemaOf(rule), { target: "draft-7", io: "input" });
  return { properties } as PolicyConfigSchema;
}
