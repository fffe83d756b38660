import { z } from "zod";

const endpointSchema = z.strictObject({
  host: z.string(),
  port: z.number().default(22),
  user: z.string().default("root"),
  hostKey: z.string().optional(),
  privateKey: z.string().optional(),
  privateKeyPassword: z.string().optional(),
  agentSocketPath: z.string().optional(),
  dialErrorLimit: z.int().default(10),
  perDialTimeout: z.int().default(15),
});

export const commandSchema = z.strictObject({
  connection: endpointSchema.extend({ proxy: endpointSchema.optional() }),
  create: z.string().optional(),
  update: z.string().optional(),
  delete: z.string().optional(),
  stdin: z.string().optional(),
  triggers: z.array(z.unknown()).optional(),
  logging: z.enum(["stdout", "stderr", "stdoutAndStderr", "none"]).default("stdoutAndStderr"),
  addPreviousOutputInEnv: z.boolean().default(true),
});

export type Endpoint = z.infer<typeof endpointSchema>;
export type CommandInputs = z.infer<typeof commandSchema>;
export type Connection = CommandInputs["connection"];

/** Fields of a connection that the official provider does not know either. */
export function strayFields(connection: unknown, prefix = ""): string[] {
  if (typeof connection !== "object" || connection === null) return [];
  return Object.entries(connection).flatMap(([key, value]) => {
    if (key === "proxy" && prefix === "") return strayFields(value, "proxy.");
    return key in endpointSchema.shape || key === "password" ? [] : prefix + key;
  });
}
