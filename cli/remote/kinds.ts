import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import type { HostKind } from "../../components/hosts/kind";
import { builtInKinds } from "./built-in-kinds";

/** Gives the kind that an `access.kind` names, or rejects with a message for the user. */
export type KindLookup = (name: string) => Promise<HostKind>;

const manifestSchema = z.object({
  bulkhead: z.object({ hostKinds: z.record(z.string(), z.string().min(1)).optional() }).optional(),
});

const callable = z.custom((value) => typeof value === "function");
const kindSchema = z.object({
  connect: callable,
  leftovers: callable.optional(),
  retention: z.object({ probe: z.string().trim().min(1), judge: callable }).optional(),
});

/** The first of these files in `folder` or above it. */
function findUp(folder: string, names: string[]): string | undefined {
  const found = names.map((name) => path.join(folder, name)).find((file) => fs.existsSync(file));
  const parent = path.dirname(folder);
  return found ?? (parent === folder ? undefined : findUp(parent, names));
}

/** The package.json of the project that Pulumi would find from `cwd`. */
function findManifest(cwd: string): string | undefined {
  const project = findUp(path.resolve(cwd), ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"]);
  return project && findUp(path.dirname(project), ["package.json"]);
}

function registeredModules(manifest: string): Map<string, string> {
  try {
    const { bulkhead } = manifestSchema.parse(JSON.parse(fs.readFileSync(manifest, "utf8")));
    return new Map(Object.entries(bulkhead?.hostKinds ?? {}));
  } catch (error) {
    const reason =
      error instanceof z.ZodError ? "bulkhead.hostKinds must map each kind to a module." : (error as Error).message;
    throw new Error(`${manifest}: ${reason}`);
  }
}

async function importKind(specifier: string, manifest: string): Promise<HostKind> {
  const source = `${specifier}, which ${manifest} names,`;
  // Pulumi programs are seldom compiled, so the module may be TypeScript. A cache would be code in a shared folder.
  const { createJiti } = await import("jiti");
  const loaded = await createJiti(manifest, { fsCache: false })
    .import<{ default?: unknown } | undefined>(specifier, { default: true })
    .catch((error: Error) => {
      throw new Error(`${source} cannot be loaded: ${error.message.split("\n")[0]}`);
    });
  // Node gives the whole of a CommonJS module as its default, also one that was compiled from `export default`.
  const exported = loaded?.default ?? loaded;
  if (!kindSchema.safeParse(exported).success) throw new Error(`${source} must export a HostKind as its default.`);
  return exported as HostKind;
}

async function projectKind(name: string, cwd: string): Promise<HostKind> {
  const manifest = findManifest(cwd);
  const specifier = manifest && registeredModules(manifest).get(name);
  if (manifest && specifier) return importKind(specifier, manifest);
  const remedy = manifest
    ? `Name its module under bulkhead.hostKinds in ${manifest}.`
    : "Point --cwd at the Pulumi project whose package.json names its module under bulkhead.hostKinds.";
  throw new Error(`The host kind ${JSON.stringify(name)} is unknown. ${remedy}`);
}

/**
 * The built-in kinds, and those that the project at `cwd` lists in its package.json. A kind's name comes from the
 * stack's state, which others may write, so it only ever picks from that list and is never resolved as a module.
 */
export function hostKinds(cwd = "."): KindLookup {
  const loaded = new Map<string, Promise<HostKind>>();
  return async (name) => {
    const builtIn = builtInKinds.get(name);
    if (builtIn) return builtIn;
    if (!loaded.has(name)) loaded.set(name, projectKind(name, cwd));
    return loaded.get(name)!;
  };
}
