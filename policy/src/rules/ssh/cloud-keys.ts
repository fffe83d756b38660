import type { Resource } from "../../core/resource";
import { type Finding, defineRule } from "../../core/rule";
import { type Fields, UNKNOWN, dig, fields, isFalse, isTrue, list, text } from "../../core/values";
import { allCommandsOf, contentsOf, k3sNodesOf } from "../../read/contents";

const GOOGLE_MACHINE = /^(gcp|google-native):compute\b.*:(Region)?Instance(Template|FromTemplate)?$/;
const AWS_MACHINE = /^aws(-native)?:ec2\b.*:(Instance|LaunchTemplate|LaunchConfiguration|SpotInstanceRequest)$/;

const isHetznerServer = ({ type }: Resource): boolean => /^hcloud:index\b.*:Server$/.test(type);

const isNode = (resource: Resource): boolean =>
  k3sNodesOf(resource).length > 0 ||
  allCommandsOf(resource, /^(kubeadm|kubelet|nodeadm)$/).length > 0 ||
  contentsOf(resource).texts.some(({ text: content }) => /\/etc\/eks\/bootstrap\.sh|node\.eks\.aws/.test(content));

/** Google's native provider lists metadata as keys and values. */
function metadataOf({ props }: Resource): Fields {
  const metadata = props.metadata ?? dig(props, "properties", "metadata");
  const items = list(dig(metadata, "items")).map(fields);
  return { ...fields(metadata), ...Object.fromEntries(items.map(({ key, value }) => [text(key), value])) };
}

function* onGoogle(resource: Resource): Iterable<Finding> {
  const metadata = metadataOf(resource);
  const shutsOut = [metadata["block-project-ssh-keys"], metadata["enable-oslogin"]];
  if ("ssh-keys" in metadata && !shutsOut.some((value) => value === UNKNOWN || isTrue(value)))
    yield {
      at: "metadata",
      cause: "The project's SSH keys open this node too, so emptying its ssh-keys does not end access.",
      fix: "Set block-project-ssh-keys or enable-oslogin to true in its metadata.",
    };
}

function* fixedAtCreation(at: string, keys: unknown): Iterable<Finding> {
  if (keys && list(keys).length > 0)
    yield { at, cause: "The cloud installs this key once, so it can be taken away only by replacing the node." };
}

export const sshKeysRemovable = defineRule({
  name: "ssh-keys-removable",
  description: "Emptying a node's list of SSH keys ends access to it, and keeps the node.",
  fix: "Manage authorized_keys on the running host, this key included, or log in through the cloud's agent.",
  severity: "medium",
  level: "advisory",
  guarantee: 4,
  *check(resource) {
    const { type, props } = resource;
    if (/^aws(-native)?:eks\b.*:Node[gG]roup$/.test(type))
      yield* fixedAtCreation("remoteAccess.ec2SshKey", dig(props, "remoteAccess", "ec2SshKey"));
    else if (GOOGLE_MACHINE.test(type) && isNode(resource)) yield* onGoogle(resource);
    else if (AWS_MACHINE.test(type) && isNode(resource))
      yield* fixedAtCreation("keyName", props.keyName ?? dig(props, "launchTemplateData", "keyName"));
    else if (isHetznerServer(resource) && isNode(resource)) yield* fixedAtCreation("sshKeys", props.sshKeys);
  },
});

/** Hetzner gives root a password when a server is made with no key. */
export function* hetznerPassword(resource: Resource): Iterable<Finding> {
  if (!isHetznerServer(resource) || list(resource.props.sshKeys).length > 0) return;
  const { mappings, hidden } = contentsOf(resource);
  if (hidden.length === 0 && !mappings.some(({ value }) => isFalse(value.ssh_pwauth)))
    yield {
      at: "sshKeys",
      isNew: true,
      cause: "With no SSH key, Hetzner gives root a password and lets it log in.",
      fix: "Give the server a key, or set ssh_pwauth: false in its cloud-config.",
    };
}
