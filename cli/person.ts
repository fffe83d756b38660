import { Command } from "commander";
import { cleanName, peopleGroup } from "../components/plan/access";
import type { Inventory } from "../components/plan/inventory";
import {
  checkDestination,
  type CredentialOptions,
  type CredentialRequest,
  deliver,
  issueCredential,
  withCredentialOptions,
} from "./credential";
import { wholeNumber } from "./options";
import { findStack, readCluster, type StackOptions, withStackOptions } from "./stack";

export function requestFor({ people = {} }: Inventory, typed: string, hours?: number): CredentialRequest {
  const name = cleanName(typed);
  const person = Object.hasOwn(people, name) ? people[name] : undefined;
  if (!person) {
    const known = Object.keys(people).join(", ") || "nobody";
    throw new Error(`\`access\` has no entry for ${name}. Add one and run \`pulumi up\`. It has: ${known}.`);
  }
  if (hours !== undefined && hours > person.hours) {
    throw new Error(
      `--hours: ${name} may have at most ${person.hours}. Ask for fewer, or raise \`hours\` in that entry.`,
    );
  }
  return { purpose: "kubeconfig", name, user: person.user, group: peopleGroup, minutes: (hours ?? person.hours) * 60 };
}

export function kubeconfigCommand(): Command {
  return withCredentialOptions(withStackOptions(new Command("kubeconfig")))
    .description("issue a kubeconfig that lasts hours to a person or pipeline in `access`")
    .argument("<name>", "the entry in `access`")
    .option("--hours <n>", "how long it lasts (default: the entry's `hours`)", wholeNumber(1, 24))
    .action(async (name: string, options: StackOptions & CredentialOptions & { output?: string; hours?: number }) => {
      const cluster = await readCluster(await findStack(options));
      const request = requestFor(cluster.inventory, name, options.hours);
      checkDestination(options.output);
      const { kubeconfig, expires } = await issueCredential(cluster, request, options);
      console.error(`This kubeconfig is ${request.user}'s. It ends at ${expires.toISOString()}.`);
      deliver(kubeconfig, options.output, "kubeconfig");
    });
}
