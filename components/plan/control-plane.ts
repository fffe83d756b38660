// What a user may add to the control plane's components: flags, files and volumes.
import ipaddr from "ipaddr.js";
import path from "node:path/posix";
import { z } from "zod";
import { owned } from "./component-config";
import { dnsNamePattern, flag, oneOf, text } from "./fields";

/** Where a component finds its `extraFiles`. */
export const extraFilesDirectory = "/etc/kubernetes/extra-files";
export const auditWebhookFile = "audit-webhook.yaml";

const extraArgs = (
  reserved: string[],
): z.ZodDefault<z.ZodType<Record<string, string>, Record<string, string | number | boolean>>> =>
  z
    .record(
      z
        .string()
        .trim()
        .overwrite((name) => name.replace(/^--/, "").replaceAll("_", "-").toLowerCase())
        .regex(/^[a-z][a-z0-9-]*$/, "Give a flag's name, with its value after the colon.")
        .refine((name) => !reserved.includes(name), owned),
      z.union([z.string().trim(), z.number(), z.boolean()], "Give text, a number, true or false.").transform(String),
    )
    .default({});

const apiServerReserved = [
  "advertise-address",
  "anonymous-auth",
  "authentication-config",
  "authorization-config",
  "authorization-mode",
  "client-ca-file",
  "enable-bootstrap-token-auth",
  "encryption-provider-config",
  "kubelet-certificate-authority",
  "kubelet-client-certificate",
  "kubelet-client-key",
  "secure-port",
  "service-cluster-ip-range",
  "token-auth-file",
];

const certificateName = text
  .transform((name) => name.toLowerCase())
  .refine((name) => dnsNamePattern.test(name.replace(/^\*\./, "")) || ipaddr.isValid(name), "Give a name or address.");

const absolutePath = text
  .pipe(z.string().regex(/^(\/[\w.@+-]*)+$/, "Give an absolute path of letters, digits, dots and hyphens."))
  .transform((given) => path.resolve(given));

const ownMounts = [
  ...["pki", "api-server", "controller-manager.conf", "scheduler.conf"].map((name) => `/etc/kubernetes/${name}`),
  extraFilesDirectory,
  "/var/log/kubernetes",
];
const holds = (outer: string, inner: string): boolean => !path.relative(outer, inner).startsWith("..");

const volume = z
  .strictObject({
    hostPath: absolutePath.describe("On each control plane."),
    mountPath: absolutePath.optional().describe("In the container, if not the same."),
    readOnly: flag.default(true).describe("Whether the component is kept from writing to it."),
    pathType: oneOf(["Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"])
      .optional()
      .describe("What the kubelet checks for, or creates."),
  })
  .superRefine(({ hostPath, mountPath = hostPath }, context) => {
    const hidden = ownMounts.find((own) => holds(mountPath, own) || holds(own, mountPath));
    if (hidden) context.addIssue(`${mountPath} would cover files of Bulkhead's in ${hidden}. Give another mountPath.`);
  });

export type ExtraVolume = z.output<typeof volume>;

const fileName = z
  .string()
  .trim()
  .regex(/^\w[\w.-]{0,99}$/, `Give a file's name with no folder. It appears in ${extraFilesDirectory}.`)
  .refine((name) => name !== auditWebhookFile, "This name is kept for `audit.webhook`. Choose another.");

const fileText = z
  .string("Give the file's contents as text.")
  .refine((given) => !given.includes("\0"), "A file here is text. Mount a binary one with extraVolumes.")
  .overwrite((given) => given.replaceAll("\r\n", "\n"));

const extras = {
  extraFiles: z
    .record(fileName, fileText)
    .default({})
    .describe(
      `Contents by name. The component reads them in \`${extraFilesDirectory}\`, and restarts when they change.`,
    ),
  extraVolumes: z
    .array(volume)
    .refine(
      (all) => new Set(all.map(({ hostPath, mountPath }) => mountPath ?? hostPath)).size === all.length,
      "Two volumes share a mountPath. Give each its own.",
    )
    .default([])
    .describe("Paths of the host to mount."),
};

export const apiServerSchema = z.strictObject({
  certSANs: z.array(certificateName).default([]).describe("More names for the API server's certificate."),
  extraArgs: extraArgs(apiServerReserved)
    .refine((args) => !/NodeRestriction|OwnerRef|ValidatingAdmissionP/.test(args["disable-admission-plugins"] ?? ""), {
      path: ["disable-admission-plugins"],
      message: "The guarantees rest on one of these plugins. Remove it from the list.",
    })
    .describe("Flags. `enable-admission-plugins` adds to Bulkhead's own."),
  ...extras,
});

export const controllerManagerSchema = z.strictObject({
  extraArgs: extraArgs(["allocate-node-cidrs", "cluster-cidr", "node-cidr-mask-size"]).describe("Flags."),
  ...extras,
});

export const schedulerSchema = z.strictObject({ extraArgs: extraArgs([]).describe("Flags."), ...extras });

const etcdTlsFlags = [
  "auto-tls",
  "cert-file",
  "client-cert-auth",
  "client-cert-file",
  "client-key-file",
  "key-file",
  "trusted-ca-file",
];

export const etcdArgsSchema = extraArgs([
  ...etcdTlsFlags.flatMap((name) => [name, `peer-${name}`]),
  ...["name", "data-dir", "wal-dir", "config-file", "force-new-cluster", "discovery", "discovery-srv"],
  ...["initial-cluster", "initial-cluster-state", "initial-cluster-token", "initial-advertise-peer-urls"],
  ...["advertise-client-urls", "listen-client-urls", "listen-client-http-urls", "listen-peer-urls"],
]).refine(({ "listen-metrics-urls": urls }) => !urls || /^http:\/\/(127\.0\.0\.1|0\.0\.0\.0):2381(,|$)/.test(urls), {
  path: ["listen-metrics-urls"],
  message: "etcd's health is read there. Begin the list with http://127.0.0.1:2381 or http://0.0.0.0:2381.",
});
