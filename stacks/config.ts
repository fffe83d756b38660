import { z } from "zod";
import { azureSettingsSchema } from "../components/plan/azure-settings";
import { address } from "../components/plan/fields";
import { clusterProblems, nodeSchema } from "../components/plan/nodes";
import { authoritySchema } from "../components/plan/pem";
import { parseEach, refuse, type Problem } from "../components/plan/problems";
import { clusterSettingsSchema } from "../components/plan/settings";
import { sshHostShape, sshSchema } from "../components/plan/ssh";

const sshNodeSchema = z.strictObject({
  name: nodeSchema.shape.name,
  address: address.describe("Where other nodes reach it. Fixed for the node's life."),
  ...sshHostShape,
  sshPort: sshSchema.shape.port.unwrap().optional().describe("Its SSH port, if not `ssh.port`."),
  sshUser: sshSchema.shape.user.unwrap().optional().describe("Its login, if not `ssh.user`."),
  ...nodeSchema.omit({ name: true }).shape,
});

/** The one source of the checks, the editors' JSON Schema and docs/config.md. */
export const stackConfigSchema = clusterSettingsSchema.extend({
  nodes: z.array(sshNodeSchema).optional().describe("Your own hosts."),
  ssh: sshSchema.prefault({}),
  azure: azureSettingsSchema.optional().describe("Virtual machines on Azure, in place of `nodes`."),
  ca: authoritySchema.optional().describe("Your own cluster CA: `certPem`, and `keyPem` set with `--secret`."),
});

export type StackConfig = z.output<typeof stackConfigSchema>;

/** Pulumi hands over this project's keys among the others', and lists and maps as JSON. */
export function projectConfig(project: string, all: Record<string, string>): Record<string, unknown> {
  const decode = (value: string): unknown => {
    try {
      return /^[[{]/.test(value) ? JSON.parse(value) : value;
    } catch {
      return value;
    }
  };
  const own = Object.entries(all).filter(([key]) => key.startsWith(`${project}:`));
  return Object.fromEntries(own.map(([key, value]) => [key.slice(project.length + 1), decode(value)]));
}

/** Gives the whole config or every problem with it, before any resource exists. */
export function readStackConfig(given: Record<string, unknown>): StackConfig {
  const { value, problems } = parseEach(stackConfigSchema, given);
  const acrossKeys: Problem[] = [];
  if ((given.nodes === undefined) === (given.azure === undefined)) {
    acrossKeys.push({ key: "nodes", message: "Set either `nodes`, for your own hosts, or `azure`." });
  } else if (Array.isArray(given.nodes)) {
    const nodes = given.nodes.map((node) => parseEach(sshNodeSchema, Object(node)).value);
    acrossKeys.push(...clusterProblems(value, nodes));
  }
  refuse([...problems, ...acrossKeys]);
  return value as StackConfig;
}
