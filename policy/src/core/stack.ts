import type { PolicyResource } from "@pulumi/policy";
import { type Resource, readResource } from "./resource";

export interface Stack {
  resources: Resource[];
  /** The resources whose outputs went into a property. Known at preview even when its value is not. */
  sourcesOf(resource: Resource, property: string): Resource[];
}

/**
 * The engine gives stack policies outputs, which may be unknown at preview and may lack write-only inputs. So the
 * inputs that were seen earlier in the run take their place.
 */
export async function readStack(raw: PolicyResource[], inputs: ReadonlyMap<string, Resource>): Promise<Stack> {
  const resources = new Map<string, Resource>();
  for (const resource of raw) resources.set(resource.urn, inputs.get(resource.urn) ?? (await readResource(resource)));
  const dependencies = new Map(
    raw.map((resource) => [resource.urn, new Map(Object.entries(resource.propertyDependencies))]),
  );
  return {
    resources: [...resources.values()],
    sourcesOf: ({ urn }, property) =>
      (dependencies.get(urn)?.get(property) ?? []).flatMap((source) => resources.get(source.urn) ?? []),
  };
}
