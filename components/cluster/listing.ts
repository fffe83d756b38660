import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { bundle } from "../hosts/bundle";
import type { ClusterPki } from "../pki/cluster-pki";
import { objectNames } from "../plan/addons/manifests";
import { decodeConfigValue } from "../plan/config-value";
import { digest } from "../plan/digest";
import { listSettings, type Secrets, type SettingsRecord, textsIn, unknownMark } from "../plan/listing";
import { type ClusterSettings, clusterSettingsSchema } from "../plan/settings";
import { valueOf } from "../value-of";
import { isLate } from "./late";
import type { ClusterNode } from "./node";

/** Pulumi says which keys hold a secret, but not which part of a map it is. */
export function configSecrets(): Secrets {
  // The SDK exports this without a type. Should it go, all config is taken for secret.
  const { isConfigSecret = () => true } = pulumi.runtime as { isConfigSecret?: (key: string) => boolean };
  const secret = Object.entries(pulumi.runtime.allConfig()).filter(([key]) => isConfigSecret(key));
  return {
    keys: secret.map(([key]) => key.slice(key.indexOf(":") + 1)),
    texts: secret.flatMap(([, value]) => textsIn(decodeConfigValue(value))),
  };
}

async function resolve(key: string, given: unknown): Promise<{ key: string; value: unknown; isSecret: boolean }> {
  const output = pulumi.output(given);
  const known = await valueOf(output);
  const schema = clusterSettingsSchema.shape[key as keyof ClusterSettings];
  // A wrong value is refused where it is used.
  const value = known === undefined ? undefined : z.safeParse(schema, known).data;
  return { key, value, isSecret: await pulumi.isSecret(output) };
}

export interface ListingArgs {
  /** As the program gave them, outputs included. */
  args: object;
  settings: ClusterSettings;
  pki: ClusterPki;
  nodes: ClusterNode[];
}

export async function recordSettings({ args, settings, pki, nodes }: ListingArgs): Promise<SettingsRecord> {
  const outputs = Object.entries(args).filter(([key, value]) => key in clusterSettingsSchema.shape && isLate(value));
  const late = await Promise.all(outputs.map(([key, value]) => resolve(key, value)));
  const config = configSecrets();
  // Unlike the other keys, this one outlives a rotation of trust.
  const salt = await valueOf(pki.encryptionKeys[0]);
  const secrets = { ...config, salt, keys: [...config.keys, ...late.flatMap((one) => (one.isSecret ? one.key : []))] };
  const resolved = Object.fromEntries(late.map(({ key, value }) => [key, value]));
  const unknown = late.filter(({ key, value }) => value === undefined && key !== "authorizedKeys");
  const ofNodes = nodes.map(({ name, settings: { pool, labels, taints } }) => {
    return [name, listSettings({ pool, labels, taints }, secrets)] as const;
  });
  const { addons } = { ...settings, ...resolved } as Partial<ClusterSettings>;
  return {
    objects: addons && objectNames(addons.manifests),
    cluster: {
      // Keys have a listing of their own.
      ...listSettings({ ...settings, ...resolved, authorizedKeys: undefined }, secrets),
      ...Object.fromEntries(unknown.map(({ key }) => [key, unknownMark])),
    },
    nodes: Object.fromEntries(ofNodes.filter(([, listing]) => Object.keys(listing).length > 0)),
    saltId: digest(salt),
    scripts: bundle().version,
  };
}
