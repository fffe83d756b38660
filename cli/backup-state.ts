// What checking and restoring a backup read from Pulumi's state, beyond the stack's outputs.
import { symmetricKey } from "../components/plan/encryption-key";
import { pulumiOutput, type Stack } from "./stack";

/** Marks a secret in Pulumi's state. */
const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

export interface StoredResource<Outputs> {
  urn?: string;
  type: string;
  outputs?: Outputs;
}

export interface EncryptionKey {
  number: number;
  secret: Buffer;
}

/** With their secrets in the clear. */
export async function storedResources<Outputs>(stack: Stack): Promise<StoredResource<Outputs>[]> {
  const reveal = (_: string, value: Record<string, string> | null): unknown =>
    value?.[SIGNATURE_KEY] && value.plaintext !== undefined ? JSON.parse(value.plaintext, reveal) : value;
  const { deployment } = JSON.parse(await pulumiOutput(stack, ["stack", "export", "--show-secrets"]), reveal) as {
    deployment: { resources?: StoredResource<Outputs>[] };
  };
  return deployment.resources ?? [];
}

/** The keys for Secrets of every cluster in the stack. */
export async function storedEncryptionKeys(stack: Stack): Promise<EncryptionKey[]> {
  return (await storedResources<{ privateKeyPem?: string }>(stack)).flatMap(({ urn = "", outputs }) => {
    const number = /:ClusterPki\$tls:.*-encryption-(\d+)$/.exec(urn)?.[1];
    if (!number || !outputs?.privateKeyPem) return [];
    return { number: Number(number), secret: Buffer.from(symmetricKey(outputs.privateKeyPem), "base64") };
  });
}
