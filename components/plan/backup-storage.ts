// The places that scheduled backups are sent to.
import { z } from "zod";
import { flag, integer, text, url } from "./fields";
import { certificatesPem } from "./pem";

/** One page of a listing holds more than this, so pruning needs no second. */
export const maxKept = 500;

const plainUrl = (protocol: RegExp): z.ZodType<string, string> =>
  text
    .refine((value) => !/[?@]/.test(value), {
      error: "Leave out the password or token, which has a secret setting of its own.",
      abort: true,
    })
    .pipe(url(protocol));

const credential = text.pipe(z.string().regex(/^[!-~]+$/, "Give it on one line, with no spaces."));

const sharedShape = {
  prefix: text
    .transform((value) => value.replace(/^\/+|\/+$/g, ""))
    .pipe(z.string().regex(/^(\w[\w.-]*(\/\w[\w.-]*)*)?$/, "Use letters, digits, dots, hyphens and slashes."))
    .default("")
    .describe("The folder that holds each control plane's own."),
  keep: integer(1, maxKept)
    .optional()
    .describe("How many each control plane keeps there. Unset, none is deleted, and the right to write is enough."),
  caCertPem: certificatesPem.optional().describe("The server's CA, if it is private."),
};

export const s3Schema = z.strictObject({
  bucket: text
    .pipe(z.string().regex(/^[A-Za-z0-9][\w.-]{1,253}[A-Za-z0-9]$/, "Give the bucket's name alone, with no s3://."))
    .describe("It must exist."),
  region: text
    .pipe(z.string().regex(/^[\w-]+$/, "Give a region, such as eu-west-1."))
    .default("us-east-1")
    .describe("The bucket's region."),
  endpoint: plainUrl(/^https?$/)
    .optional()
    .describe("The server's URL, if it is not AWS."),
  pathStyle: flag
    .optional()
    .describe("Names the bucket in the path and not in the host. On with an `endpoint`, or a dot in the name."),
  accessKeyId: credential
    .refine((id) => !id.includes(":"), "Give the id alone, with no colon.")
    .describe("The key's id."),
  secretAccessKey: credential.describe("Set it with `--secret`."),
  ...sharedShape,
});

export const azureBlobSchema = z
  .strictObject({
    containerUrl: plainUrl(/^https?$/)
      .refine((value) => /^https:\/\/[^/]+\/./i.test(value), "Give https://ACCOUNT.blob.core.windows.net/CONTAINER.")
      .describe("The container's https URL. It must exist."),
    sasToken: credential
      .transform((token) => token.replace(/^\?/, ""))
      .refine(
        (token) => /^[\w%&=.:,/+~-]+$/.test(token) && new URLSearchParams(token).has("sig"),
        "Give a shared access signature: what follows the ? in its URL. An account key is not taken.",
      )
      .describe("A shared access signature for the container. Set it with `--secret`."),
    ...sharedShape,
  })
  .superRefine(({ sasToken, keep }, context) => {
    // A token under a stored access policy does not list its rights.
    const rights = new URLSearchParams(sasToken).get("sp");
    if (rights === null) return;
    const refuse = (message: string): void => context.addIssue({ code: "custom", path: ["sasToken"], message });
    if (!/[cw]/.test(rights)) refuse("It may not create blobs. Make one with the permission c.");
    if (keep && !(rights.includes("l") && rights.includes("d"))) {
      refuse("`keep` needs the permissions l and d. Add them, or leave deleting to a lifecycle rule.");
    }
  });

export interface StorageSettings {
  s3?: z.output<typeof s3Schema>;
  azureBlob?: z.output<typeof azureBlobSchema>;
}

export interface Destination {
  /** Its key under `backup`. */
  name: keyof StorageSettings;
  /** Of the bucket or container. */
  url: string;
  prefix: string;
  keep?: number;
  caCertPem?: string;
  /** The options of curl that sign in. Secret. */
  signIn: Record<string, string>;
}

function bucketUrl({ bucket, region, endpoint, pathStyle }: NonNullable<StorageSettings["s3"]>): string {
  const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  const server = endpoint ?? `https://s3.${region}.${domain}`;
  // A name with a dot would not match the server's wildcard certificate.
  const inPath = pathStyle ?? (endpoint !== undefined || bucket.includes("."));
  return inPath ? `${server}/${bucket}` : server.replace("://", `://${bucket}.`);
}

export function destinationsOf({ s3, azureBlob }: StorageSettings): Destination[] {
  const destinations: Destination[] = [];
  if (s3) {
    const { prefix, keep, caCertPem } = s3;
    const signIn = { "aws-sigv4": `aws:amz:${s3.region}:s3`, user: `${s3.accessKeyId}:${s3.secretAccessKey}` };
    destinations.push({ name: "s3", url: bucketUrl(s3), prefix, keep, caCertPem, signIn });
  }
  if (azureBlob) {
    const { containerUrl, prefix, keep, caCertPem } = azureBlob;
    // The first + tells curl that it is encoded already. Any other is part of a signature, and would be read as a space.
    const signIn = { "url-query": `+${azureBlob.sasToken.replaceAll("+", "%2B")}` };
    destinations.push({ name: "azureBlob", url: containerUrl, prefix, keep, caCertPem, signIn });
  }
  return destinations;
}

/** A file for `curl -K`, which keeps the values out of every argument list. */
export const curlConfig = (options: Record<string, string>): string =>
  Object.entries(options)
    .map(([option, value]) => `${option} = "${value.replace(/["\\]/g, "\\$&")}"\n`)
    .join("");

/** In RFC 3339, if the token says. */
export function sasTokenEnd(sasToken: string): string | undefined {
  const end = Date.parse(new URLSearchParams(sasToken).get("se") ?? "");
  return Number.isNaN(end) ? undefined : new Date(end).toISOString();
}
