import { randomBytes, randomUUID } from "node:crypto";
import {
  changedKeys,
  failuresOf,
  PartialFailure,
  type Properties,
  type ResourceType,
  serveProvider,
  unknownOutputs,
} from "../framework";
import * as schemas from "./inputs";
import { type Behaviour, kinds } from "./kinds";
import { put, remove, subscription } from "./resource-manager";
import { type Entry, find, type Kind } from "./store";

function resourceType(kind: Kind): ResourceType {
  const { path, computed = [], drift } = kinds[kind] as Behaviour;
  const isScoped = path.startsWith("{scope}");
  const template = isScoped ? path : `${subscription}/resourceGroups/{resourceGroupName}${path}`;
  const identity = [...template.matchAll(/\{(\w+)\}/g)].map((match) => match[1]!);
  const nameKey = identity.at(-1)!;

  /** Azure returns neither custom data nor protected parameters. */
  function outputsOf(inputs: Properties, added: Properties): Properties {
    const osProfile = inputs.osProfile && { ...inputs.osProfile, customData: undefined };
    return { ...inputs, osProfile, protectedParameters: undefined, name: inputs[nameKey], ...added };
  }

  async function deploy(id: string, inputs: Properties): Promise<Properties> {
    const entry: Entry = await put(kind, id, inputs);
    const outputs = outputsOf(inputs, entry.outputs);
    if (entry.outputs.provisioningState !== "Failed") return outputs;
    throw new PartialFailure(`Code="VMExtensionProvisioningError" ${entry.hidden.failure}`, { id, inputs, outputs });
  }

  return {
    check(news, olds, { name }) {
      // Only a top-level resource's name gets a random end.
      const generated = isScoped ? randomUUID() : identity.length > 2 ? name : name + randomBytes(4).toString("hex");
      const inputs = { ...news, [nameKey]: news[nameKey] ?? olds[nameKey] ?? generated };
      return { inputs, failures: failuresOf(schemas[kind], inputs) };
    },
    // As in the official provider, a change that Azure will refuse shows as a plain update.
    diff({ inputs }, news) {
      const changed = changedKeys(inputs, news);
      const replaces = changed.filter((key) => [...identity, "location"].includes(key));
      return { changed, replaces, deleteBeforeReplace: replaces.length > 0 };
    },
    async create(inputs, { preview }) {
      if (preview) return { id: "", outputs: outputsOf(inputs, unknownOutputs(["name", ...computed])) };
      const id = template.replace(/\{(\w+)\}/g, (_, key: string) => String(inputs[key]));
      if (find(id)) throw new Error(`cannot create already existing resource '${id}'`);
      return { id, outputs: await deploy(id, inputs) };
    },
    update: ({ id }, news, { preview }) => (preview ? outputsOf(news, unknownOutputs(computed)) : deploy(id, news)),
    delete: ({ id }) => remove(id),
    read(stored) {
      const entry = find(stored.id);
      return entry && { ...stored, inputs: { ...stored.inputs, ...drift?.(entry) } };
    },
  };
}

const byToken = new Map(
  Object.entries(kinds).flatMap(([kind, { token }]) =>
    token ? [[`azure-native:${token}`, resourceType(kind as Kind)] as const] : [],
  ),
);

// It has no functions, so a program that would call Azure during a preview fails here.
serveProvider({ resource: (type) => byToken.get(type as `azure-native:${string}`) });
