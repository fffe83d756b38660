// The user's own objects. No message quotes a value, which may be a Secret's.
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import { keyOf } from "../problems";
import type { Reference } from "./objects";

const word = z.string("Missing, or not text.").min(1, "Empty.");
const secretValues = z.record(z.string(), z.string("Put this value in quotes.").nullable()).nullish();

const objectSchema = z
  .looseObject(
    {
      apiVersion: word,
      kind: word,
      metadata: z.object({ name: word, namespace: z.string("Give text.").nullish() }, "Missing."),
    },
    "This is not a Kubernetes object. If it is a file's name, see addons.manifestFiles.",
  )
  .superRefine(({ kind, metadata, ...rest }, context) => {
    if (/^bulkhead[-:]/.test(metadata.name)) {
      context.addIssue({ code: "custom", path: ["metadata", "name"], message: "Such names are Bulkhead's own." });
    }
    if (kind !== "Secret") return;
    // The API server's complaint would quote the value.
    const { error } = z.object({ data: secretValues, stringData: secretValues }).safeParse(rest);
    for (const { path, message } of error?.issues ?? []) context.addIssue({ code: "custom", path, message });
  });

function unlisted(value: unknown): unknown[] {
  const { kind, items } = Object(value) as { kind?: unknown; items?: unknown };
  if (value === null) return [];
  return String(kind).endsWith("List") && Array.isArray(items) ? items.flatMap(unlisted) : [value];
}

function read(text: string): { objects: Reference[]; faults: string[] } {
  // As kubectl, which takes the last of two equal keys, and which charts therefore get away with.
  const documents = [...parseAllDocuments(text, { merge: true, uniqueKeys: false })];
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) return { objects: [], faults: [`Line ${error.linePos?.[0].line} is not YAML (${error.code}).`] };
  let values: unknown[];
  try {
    values = documents.flatMap((document) => unlisted(document.toJS({ maxAliasCount: 10_000 })));
  } catch {
    return { objects: [], faults: ["A value that begins with * names no anchor. Put it in quotes."] };
  }
  const results = values.map((value) => objectSchema.safeParse(value));
  return {
    objects: results.flatMap(({ data }) => {
      if (!data) return [];
      return { ...data, metadata: { ...data.metadata, namespace: data.metadata.namespace || undefined } };
    }),
    faults: results.flatMap(({ error }, index) =>
      (error?.issues ?? []).map(({ path, message }) =>
        [`Object ${index + 1}`, keyOf(path), message].filter(Boolean).join(": "),
      ),
    ),
  };
}

export const objectsIn = (text: string): Reference[] => read(text).objects;

export const manifestSchema = z
  .union([z.string(), z.record(z.string(), z.unknown())], "Give YAML text, or one object as a map.")
  .transform((given, context) => {
    const typed = typeof given === "string" ? given : JSON.stringify(given);
    const text = typed
      .replace(/^\uFEFF/, "")
      .replace(/\r\n?/g, "\n")
      .replace(/\n?$/, "\n");
    for (const fault of read(text).faults) context.addIssue(fault);
    return text;
  });

/** Such as "Deployment.apps shop/web". */
export function objectNames(manifests: string[]): string[] {
  return manifests.flatMap(objectsIn).map(({ apiVersion, kind, metadata: { namespace, name } }) => {
    const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
    return `${kind}${group} ${namespace && namespace !== "default" ? `${namespace}/` : ""}${name}`;
  });
}

function repeatedObjects(manifests: string[]): string[] {
  const names = objectNames(manifests);
  return [...new Set(names.filter((name, index) => names.indexOf(name) < index))];
}

export const manifestsSchema = z
  .array(manifestSchema)
  .superRefine((manifests, context) => {
    for (const name of repeatedObjects(manifests)) context.addIssue(`${name} is given twice. Keep one.`);
  })
  .default([]);
