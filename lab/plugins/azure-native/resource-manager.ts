import type { Properties } from "../framework";
import { applyFabric } from "./fabric";
import { type Behaviour, kinds } from "./kinds";
import { AzureError, drop, type Entry, everything, find, get, type Kind, parentOf, save } from "./store";

export const subscription = "/subscriptions/00000000-0000-0000-0000-000000000000";

/** The resources that `value` names by id. A part of a balancer counts as the balancer. */
export function referencesIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(referencesIn);
  if (typeof value !== "string" || !value.startsWith(subscription)) return [];
  return [value.replace(/(\/loadBalancers\/[^/]+)\/.*/i, "$1")];
}

/** Creates or updates. A resource that was accepted and then failed exists, with the provisioning state Failed. */
export async function put(kind: Kind, id: string, inputs: Properties): Promise<Entry> {
  const behaviour = kinds[kind] as Behaviour;
  if (kind !== "resourceGroup") get(parentOf(id.replace("/blobServices/default", "")));
  for (const reference of referencesIn(inputs)) if (reference.toLowerCase() !== id.toLowerCase()) get(reference);
  const old = find(id);
  const outputs = { ...old?.outputs, provisioningState: "Succeeded" };
  const entry: Entry = { id, kind, inputs: inputs as never, outputs, hidden: { ...old?.hidden } };
  // With nothing to wait for, no other request may come between the checks and the saving.
  const work = behaviour.put?.(entry, old);
  if (work) await work;
  // A command may be deleted while it runs.
  if (kind === "runCommand" && !find(id)) return entry;
  save(entry);
  if (behaviour.fabric) await applyFabric();
  return entry;
}

/** Children go with their parent. To delete what is not there is no error. */
export async function remove(id: string): Promise<void> {
  const entry = find(id);
  if (!entry) return;
  const within = (other: string): boolean => other === id || other.startsWith(`${id}/`);
  // Azure lets an identity go that a VM still names.
  const user =
    entry.kind !== "identity" &&
    everything().find((other) => !within(other.id) && referencesIn(other.inputs).some(within));
  if (user) throw new AzureError("Bad Request", "InUse", `${id} is in use by ${user.id} and cannot be deleted.`);

  const behaviour = kinds[entry.kind] as Behaviour;
  await behaviour.remove?.(entry);
  for (const child of everything().filter((other) => other.id !== id && within(other.id))) {
    if (child.kind !== "runCommand") await (kinds[child.kind] as Behaviour).remove?.(child);
    drop(child.id);
  }
  drop(id);
  if (behaviour.fabric) await applyFabric();
}
