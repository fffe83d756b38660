import { type Resource, memoize } from "../../core/resource";
import { type Finding, defineRule, quote } from "../../core/rule";
import { dig, fields, list, text } from "../../core/values";
import { commandsOf, contentsOf, objectsOf } from "../../read/contents";
import { decodeBase64 } from "../../read/decode";
import { type PemBlock, certificateIn, pemBlocks, privateKeyIn } from "../../read/pem";
import { flagValue, hasSwitch, kubeadmWords } from "../../shell/arguments";
import { MASTERS, certificatesOf, keyOf, tlsKind } from "../certificates/certificates";
import { sourceOf, traceCertificates } from "../certificates/graph";

const CA_KEY_FILE = /(^|[/_-])ca[._-]?key(\.pem)?$/i;
const ADMIN_GROUPS = [MASTERS, "kubeadm:cluster-admins"];

const createCaKeys = (): Set<string> => new Set();

/** Whether a secret is in the boot data itself. A boot script may also write one that came by a safe route. */
const exposureIn = memoize((resource: Resource): ((secret: string) => boolean) => {
  const { texts } = contentsOf(resource);
  const exposed = texts.filter(({ channel, derived }) => channel === "boot" && !derived);
  const all = exposed.map(({ text: content }) => content.replace(/\\{1,4}[rn]|\s/g, "")).join("\n");
  return (secret) => all.includes(secret);
});

export function isWorker(resource: Resource): boolean {
  const { mappings, traces } = contentsOf(resource);
  const configs = objectsOf(resource);
  const isControlPlane =
    mappings.some(({ value }) => "controlPlane" in value) ||
    configs.some(({ kind }) => kind === "InitConfiguration" || kind === "ClusterConfiguration") ||
    commandsOf(resource, /^kubeadm$/).some(
      ({ args }) => kubeadmWords(args)[0] === "init" || hasSwitch(args, "--control-plane"),
    );
  const joins = traces.flatMap((trace) => trace.joins);
  const joinIsKnown = joins.some(({ config }) => !config) || configs.some(({ kind }) => kind === "JoinConfiguration");
  return joins.length > 0 && joinIsKnown && !isControlPlane;
}

function* caKeysIn(resource: Resource, caKeys: Set<string>): Iterable<Finding> {
  const isCaKey = (block: PemBlock, path = ""): boolean =>
    block.label.endsWith("PRIVATE KEY") && (CA_KEY_FILE.test(path) || caKeys.has(privateKeyIn(block)?.id ?? ""));
  const found = contentsOf(resource).texts.flatMap(({ at, channel, text: content, path }) =>
    pemBlocks(content).flatMap((block) => (isCaKey(block, path) ? [{ at, channel, block }] : [])),
  );
  if (found.length === 0) return;
  const isExposed = exposureIn(resource);
  const exposed = found.find(({ channel, block }) => channel === "boot" && isExposed(block.body));
  if (exposed) yield { at: exposed.at, cause: "The boot data holds a CA's private key." };
  else if (isWorker(resource))
    yield {
      at: found[0]!.at,
      cause: "A worker is sent a CA's private key, with which it can make any identity.",
      fix: "Send CA keys to control planes only.",
    };
}

function* adminKubeconfigsIn(resource: Resource): Iterable<Finding> {
  for (const { at, channel, kind, value } of objectsOf(resource)) {
    if (channel !== "boot" || kind !== "Config") continue;
    for (const { name, user } of list(value.users).map(fields)) {
      const pem = decodeBase64(text(dig(user, "client-certificate-data")) ?? "") ?? "";
      const subject = pemBlocks(pem).map(certificateIn)[0]?.subject;
      const isAdmin =
        subject?.organizations.some((group) => ADMIN_GROUPS.includes(group)) ||
        /admin/i.test(subject ? [subject.commonName, ...subject.organizations].join() : (text(name) ?? ""));
      const secret = text(dig(user, "client-key-data") ?? dig(user, "token") ?? dig(user, "password"));
      if (isAdmin && secret && !secret.startsWith("$") && exposureIn(resource)(secret))
        return yield { at, cause: "The boot data holds an administrator's kubeconfig." };
    }
  }
}

function* certificateKeysIn(resource: Resource): Iterable<Finding> {
  const keys = [
    ...commandsOf(resource, /^kubeadm$/).map(({ at, args }) => ({ at, key: flagValue(args, "--certificate-key") })),
    ...contentsOf(resource).mappings.map(({ at, value }) => ({ at, key: text(value.certificateKey) })),
  ];
  const first = keys.find(({ key }) => key && /^\p{AHex}{32,}$/u.test(key));
  if (first && exposureIn(resource)(first.key!))
    yield { at: first.at, cause: "The boot data holds kubeadm's certificate key, which unlocks the uploaded CA keys." };
}

export const noClusterKeysInBootData = defineRule({
  name: "no-cluster-keys-in-boot-data",
  description: "Boot data holds no CA key and no admin kubeconfig, and a worker is sent no CA key.",
  fix: "Boot data can be read through the cloud's API and from the machine. Send secrets on standard input or as protected parameters.",
  severity: "critical",
  level: "mandatory",
  guarantee: 1,
  *check(resource, { state }) {
    const caKeys = state(createCaKeys);
    for (const { isCa, key } of certificatesOf(resource)) if (isCa && key) caKeys.add(key.id);
    if (tlsKind(resource)) {
      const signer = keyOf(resource.props.caPrivateKeyPem);
      return signer && caKeys.add(signer.id);
    }
    yield* caKeysIn(resource, caKeys);
    yield* adminKubeconfigsIn(resource);
    yield* certificateKeysIn(resource);
  },
  *checkStack(stack) {
    const keys = new Map<Resource | undefined, string>();
    for (const { resource, keyResource, isCa, subject } of traceCertificates(stack)) {
      keys.set(sourceOf(stack, resource, "caPrivateKeyPem"), "a CA's");
      if (isCa) keys.set(keyResource, "a CA's");
      else if (subject?.organizations.some((group) => ADMIN_GROUPS.includes(group)))
        keys.set(keyResource, "an administrator's");
    }
    for (const resource of stack.resources)
      for (const { at, channel } of contentsOf(resource).hidden) {
        const sources = channel === "boot" ? stack.sourcesOf(resource, at.split(/[.[]/)[0]!) : [];
        const key = sources.find((source) => keys.has(source) && tlsKind(source) === "PrivateKey");
        if (key)
          yield { resource, at, cause: `The boot data is made from ${quote(key.name)}, ${keys.get(key)} private key.` };
      }
  },
});
