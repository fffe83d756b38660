import { Struct, type JavaScriptValue } from "google-protobuf/google/protobuf/struct_pb";
import { isDeepStrictEqual } from "node:util";
import type { Properties } from "./values";

/** On the wire a secret is an object with this entry beside its `value`. */
const [markKey, secretMark] = ["4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"];

/** With secrets revealed. */
export function decode(struct: Struct | undefined): Properties {
  return reveal(struct?.toJavaScript() ?? {}) as Properties;
}

/** Whatever is secret in `source` is secret at the same place in the result. */
export function encode(properties: Properties, source?: Struct): Struct {
  // The trip through JSON drops undefined values, which a Struct cannot hold.
  const plain: unknown = JSON.parse(JSON.stringify(properties));
  return Struct.fromJavaScript(conceal(plain, source?.toJavaScript()) as Record<string, JavaScriptValue>);
}

/** The keys whose value became a secret, or stopped being one. */
export function reclassified(olds: Struct | undefined, news: Struct | undefined): string[] {
  const [before, after] = [olds?.toJavaScript() ?? {}, news?.toJavaScript() ?? {}];
  return Object.keys(after).filter((key) => isSecret(before[key]) !== isSecret(after[key]));
}

function reveal(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reveal);
  if (isSecret(value)) return reveal(value.value);
  return isRecord(value) ? mapValues(value, reveal) : value;
}

function conceal(value: unknown, source: unknown): unknown {
  if (!holdsSecret(source)) return value;
  if (isDeepStrictEqual(value, reveal(source))) return source;
  if (isSecret(source) || !isRecord(source) || !isRecord(value)) return { [markKey]: secretMark, value };
  return mapValues(value, (item, key) => conceal(item, source[key]));
}

function holdsSecret(value: unknown): boolean {
  return isSecret(value) || (typeof value === "object" && value !== null && Object.values(value).some(holdsSecret));
}

function isSecret(value: unknown): value is { value: unknown } {
  return isRecord(value) && value[markKey] === secretMark;
}

function isRecord(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function mapValues(record: Properties, change: (value: unknown, key: string) => unknown): Properties {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
