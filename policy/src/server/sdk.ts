/** Properties as ordinary CrossGuard policies expect them. Only a pack that has such policies loads this, and the SDK. */
import { Secret, UnknownValueError, unknownCheckingProxy } from "@pulumi/policy";
import { Output, asset } from "@pulumi/pulumi";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { type Fields, ownEntries } from "../core/values";
import { type Revivers, SIGNATURES, SIGNATURE_KEY, decodeProperties } from "./properties";

const classes: Revivers = {
  secret: (value) => value,
  asset({ path, uri, text }) {
    if (path) return new asset.FileAsset(String(path));
    return uri ? new asset.RemoteAsset(String(uri)) : new asset.StringAsset(String(text));
  },
  archive({ path, uri, assets }) {
    if (path) return new asset.FileArchive(String(path));
    return uri ? new asset.RemoteArchive(String(uri)) : new asset.AssetArchive(assets as asset.AssetMap);
  },
};

export const isUnknownValueError = (error: unknown): error is Error => error instanceof UnknownValueError;

export function decodeForValidation(properties: Struct | undefined): Fields {
  return unknownCheckingProxy(decodeProperties(properties, classes));
}

/** A secret reads as its value, and what is assigned in its place is a secret too. */
function keepingSecrets(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof Promise) return value;
  return new Proxy(value, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      return keepingSecrets(member instanceof Secret ? member.value : member);
    },
    set: (target, key, member) =>
      Reflect.set(target, key, Reflect.get(target, key) instanceof Secret ? new Secret(member) : member),
  });
}

export function decodeForRemediation(properties: Struct | undefined): Fields {
  const decoded = decodeProperties(properties, { ...classes, secret: (value) => new Secret(value) });
  return unknownCheckingProxy(keepingSecrets(decoded));
}

function signatureOf(value: object): string | undefined {
  if (value instanceof Secret) return SIGNATURES.secret;
  if (asset.Asset.isInstance(value)) return SIGNATURES.asset;
  return asset.Archive.isInstance(value) ? SIGNATURES.archive : undefined;
}

async function encode(given: unknown): Promise<unknown> {
  const value: unknown = given instanceof Promise ? await given : given;
  if (typeof value !== "object" || value === null) return value;
  if (Output.isInstance(value)) throw new Error("A remediation cannot return an Output.");
  const signature = signatureOf(value);
  const members: Fields = {};
  for (const [key, member] of ownEntries(value)) {
    const encoded = signature && key.startsWith("__pulumi") ? undefined : await encode(member);
    if (encoded !== undefined) members[key] = encoded;
  }
  if (Array.isArray(value)) return Array.from({ length: value.length }, (_, index) => members[index] ?? null);
  if (signature === SIGNATURES.secret) members.value ??= null;
  return signature ? { [SIGNATURE_KEY]: signature, ...members } : members;
}

export async function encodeProperties(properties: Fields): Promise<Struct> {
  return Struct.fromJavaScript((await encode(properties)) as Parameters<typeof Struct.fromJavaScript>[0]);
}
