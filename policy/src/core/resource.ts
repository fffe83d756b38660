import { LimitExceeded, limits } from "./limits";
import { type Fields, UNKNOWN, fields, ownEntries } from "./values";

/** What the protocol sends for an unknown boolean, number, string, array, asset, archive and object. */
const SENTINELS = new Set<unknown>([
  "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
  "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  "030794c1-ac77-496b-92df-f27374a8bd58",
  "e48ece36-62e2-4504-bad9-02848725956a",
  "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
]);

export interface RawResource {
  urn: string;
  type: string;
  name: string;
  props: Fields;
}

/** A resource whose properties are plain data. Reading an unknown one gives `UNKNOWN` where the SDK would throw. */
export interface Resource extends RawResource {
  /** Set when some properties were left unread. */
  exceeded?: LimitExceeded;
  /** The URNs of its parent, its parent's parent and so on. */
  ancestors?: string[];
}

export async function readResource({ urn, type, name, props }: RawResource): Promise<Resource> {
  const resource: Resource = { urn, type, name, props: {} };
  const assets: Promise<unknown>[] = [];

  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value !== "object" || value === null) return SENTINELS.has(value) ? UNKNOWN : value;
    if (depth > limits.nesting.value) {
      resource.exceeded = new LimitExceeded("nesting");
      return undefined;
    }
    if (Array.isArray(value)) return value.map((member) => copy(member, depth + 1));
    const result: Fields = {};
    for (const [key, member] of Object.entries(value)) {
      // The SDK hands over an asset's text or path as a promise.
      if (member instanceof Promise) assets.push(member.then((settled) => (result[key] = copy(settled, depth + 1))));
      else if (key !== "__proto__") result[key] = copy(member, depth + 1);
    }
    return result;
  };

  resource.props = fields(copy(Object.fromEntries(ownEntries(props)), 0));
  for (const asset of assets) await asset;
  return resource;
}

/** Lets several rules share one reading of a resource or a stack. */
export function memoize<Key extends object, Value>(read: (key: Key) => Value): (key: Key) => Value {
  const results = new WeakMap<Key, Value>();
  return (key) => {
    if (!results.has(key)) results.set(key, read(key));
    return results.get(key) as Value;
  };
}
