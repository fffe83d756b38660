import type { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { type Fields, fields, isFields } from "../core/values";

/** The protocol marks a secret, an asset or an archive by a signature under this key. */
export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

export const SIGNATURES = {
  secret: "1b47061264138c4ac30d75fd1eb44270",
  asset: "c44067f5952c0a294b673a41bacd8c17",
  archive: "0def7320c3a5731c473e5ecbe6d01bc7",
};

/** What each kind of signed value becomes. An asset or an archive comes with exactly one source. */
export interface Revivers {
  secret(value: unknown): unknown;
  asset(source: Fields): unknown;
  archive(source: Fields): unknown;
}

/** Data only, in the shape of the SDK's classes. */
const plain: Revivers = {
  secret: (value) => value,
  asset: (source) => ({ __pulumiAsset: true, ...source }),
  archive: (source) => ({ __pulumiArchive: true, ...source }),
};

function revive(value: unknown, revivers: Revivers): unknown {
  if (Array.isArray(value)) return value.map((member) => revive(member, revivers));
  if (!isFields(value)) return value;
  const { path, uri } = value;
  const location = path ? { path } : uri ? { uri } : undefined;
  switch (value[SIGNATURE_KEY]) {
    case SIGNATURES.secret:
      return revivers.secret(revive(value.value, revivers));
    // The engine leaves out a source that is empty.
    case SIGNATURES.asset:
      return revivers.asset(location ?? { text: value.text ?? "" });
    case SIGNATURES.archive:
      return revivers.archive(location ?? { assets: revive(value.assets ?? {}, revivers) });
    default:
      return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, revive(member, revivers)]));
  }
}

export function decodeProperties(properties: Struct | undefined, revivers = plain): Fields {
  return fields(revive(properties?.toJavaScript(), revivers));
}
