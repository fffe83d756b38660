// What a stack keeps of its settings, in plain state, so that `bulkhead report` can show old and new values.
import { digest } from "./digest";
import { keyOf } from "./problems";
import { redact } from "./redact";

/** By dotted path: a value in JSON, `hiddenMark` and a digest, or `unknownMark`. */
export type Listing = Record<string, string>;

export const hiddenMark = "#";
/** Stands for a whole setting that a preview does not know yet. */
export const unknownMark = "?";

export interface Secrets {
  /** The settings that are secret, in whole or in part. */
  keys: string[];
  /** Every text in the stack's secret config, since a program may put one into any setting. */
  texts: string[];
  /** Keeps a hidden value from being guessed. Without it, a change of one does not show. */
  salt?: string;
}

/** Text anywhere else is hidden, so a new setting is secret until it is listed here. */
const open = `
  addons.images backup.schedule backup.recipients extraNodeSubnets sysctls
  access adminKubeconfig allowWorkerRemoval apiServer.certSANs apiServer.extraArgs azure containerd controlPlaneController
  controlPlaneEndpoint controllerManager.extraArgs dns dnsDomain etcd externalEndpoint httpProxy ignorePreflightErrors
  imageRepository kubeProxy kubelet kubernetesVersion labels networkPolicy nodeSubnet oidc packages podNetwork podSubnet
  pool pools proxyUrl reboot registryMirrors repair restoredFrom scheduler.extraArgs serviceSubnet taints`
  .trim()
  .split(/\s+/);

const secretName = /(password|secret|token|credential|header)s?$|[-_]key$/i;
/** In what is hidden, keys deeper than this may be the user's data and not names of settings. */
const hiddenDepth = 3;
/** Shorter texts turn up in others by chance. */
const telling = 8;

const isMap = (value: unknown): value is object => typeof value === "object" && value !== null && !Array.isArray(value);
const isOpen = (path: string[]): boolean => open.some((key) => `${path.join(".")}.`.startsWith(`${key}.`));

export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** A schema may have trimmed the secret, changed its case or read it as a number. */
function holdsSecret(value: unknown, secrets: string[]): boolean {
  const texts = typeof value === "number" ? [String(value)] : textsIn(value).map((text) => text.trim().toLowerCase());
  const within = (part: string, whole: string): boolean => part.length >= telling && whole.includes(part);
  return texts.some((text) =>
    secrets.some((secret) => text === secret || within(secret, text) || within(text, secret)),
  );
}

export function listSettings(settings: object, { keys, texts, salt }: Secrets): Listing {
  const secrets = texts.map((text) => text.trim().toLowerCase()).filter(Boolean);
  function mayShow(value: unknown, path: string[]): boolean {
    if (keys.includes(path[0]!) || holdsSecret(value, secrets)) return false;
    if (typeof value === "boolean" || value === "" || JSON.stringify(value) === "[]") return true;
    if (path.some((name) => secretName.test(name))) return false;
    return typeof value === "number" || (isOpen(path) && textsIn(value).every((text) => redact(text) === text));
  }
  function entries(value: unknown, path: string[]): [string, string][] {
    if (value === undefined) return [];
    if (isMap(value) && (path.length < hiddenDepth || isOpen(path))) {
      return Object.entries(value).flatMap(([key, item]) => entries(item, [...path, key]));
    }
    return [
      [keyOf(path), mayShow(value, path) ? JSON.stringify(value) : hiddenMark + (salt ? digest(salt, value) : "")],
    ];
  }
  return Object.fromEntries(entries(settings, []));
}

/** Kept in the record of completion. */
export interface SettingsRecord {
  cluster: Listing;
  /** Of the nodes that have a pool, labels or taints. */
  nodes: Record<string, Listing>;
  /** The names in `addons.manifests`, unless the preview does not know them. */
  objects?: string[];
  /** Two records' hidden values can be compared only if this is the same. */
  saltId: string;
  /** The version of Bulkhead's scripts. */
  scripts: string;
}
