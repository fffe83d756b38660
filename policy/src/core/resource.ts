import * as proxy from "@pulumi/policy/proxy";
import { LimitExceeded, limits } from "./limits";
import { type Fields, UNKNOWN, fields } from "./values";

/** The SDK exports these without types. */
const { getSpecialProxyTarget, ...proxyExports } = proxy as unknown as { getSpecialProxyTarget: string } & Fields;
const SENTINELS = new Set(
  Object.entries(proxyExports).flatMap(([name, value]) => (/^unknown\w+Value$/.test(name) ? [value] : [])),
);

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

  resource.props = fields(copy(props[getSpecialProxyTarget] ?? props, 0));
  for (const asset of assets) await asset;
  return resource;
}

/** Lets several rules share one reading of a resource or a stack. */
export function once<Key extends object, Value>(read: (key: Key) => Value): (key: Key) => Value {
  const results = new WeakMap<Key, Value>();
  return (key) => {
    if (!results.has(key)) results.set(key, read(key));
    return results.get(key) as Value;
  };
}
