import type { Resource } from "../../core/resource";
import { type Finding, defineRule } from "../../core/rule";
import { type Fields, dig, isFalse, isFields, isTrue, text } from "../../core/values";
import { commandsOf, contentsOf } from "../../read/contents";
import { operands } from "../../shell/arguments";
import { hetznerPassword } from "./cloud-keys";

/** The SSH connections of a resource of the command provider: the host's, and a bastion's. */
function connectionsOf({ type, props }: Resource): { at: string; connection: Fields }[] {
  const all = { connection: props.connection, "connection.proxy": dig(props, "connection", "proxy") };
  return Object.entries(type.startsWith("command:remote:") ? all : {}).flatMap(([at, connection]) =>
    isFields(connection) ? [{ at, connection }] : [],
  );
}

function* azurePasswords(resource: Resource): Iterable<Finding> {
  const { type, props } = resource;
  if (!/^azure.*(VirtualMachine|ScaleSet)$/.test(type)) return;
  const { mappings } = contentsOf(resource);
  const isWindows =
    type.includes("Windows") ||
    mappings.some(
      ({ value, key }) =>
        /windowsConfig/i.test(key) ||
        /windows/i.test(`${text(value.osType)} ${text(value.publisher)} ${text(value.offer)}`),
    );
  for (const { at, value, key } of mappings) {
    if (isFalse(value.disablePasswordAuthentication))
      yield { at, cause: "The machine lets its administrator log in with a password." };
    // The classic provider turns passwords off by default. Azure's own API does not.
    const linux = dig(value, "linuxConfiguration", "disablePasswordAuthentication");
    if (key === "osProfile" && !isWindows && !props.osProfileLinuxConfig && value.adminPassword && linux === undefined)
      yield {
        at,
        cause: "The machine has an administrator's password and does not set disablePasswordAuthentication.",
      };
  }
}

const PASSWORDS_ON = /^[ \t]*PasswordAuthentication[ \t=]+"?yes\b/im;

export const sshNoPasswordLogin = defineRule({
  name: "ssh-no-password-login",
  description: "SSH takes keys only, so that removing an account's keys ends its access. An empty list of keys passes.",
  fix: "Turn password authentication off, and log in with a key.",
  severity: "high",
  level: "mandatory",
  guarantee: 4,
  *check(resource) {
    const { mappings, texts, scripts } = contentsOf(resource);
    yield* azurePasswords(resource);
    yield* hetznerPassword(resource);
    for (const { at, connection } of connectionsOf(resource))
      if (connection.password)
        yield { at, cause: `The ${at === "connection" ? "host" : "bastion"} is reached with a password.` };
    for (const { at, value } of mappings)
      if (isTrue(value.ssh_pwauth)) yield { at, cause: "The cloud-config sets ssh_pwauth." };
    for (const { at, text: content, path, derived } of texts) {
      const isConfig =
        /sshd/.test(path ?? "") ||
        (/sshd/.test(text(resource.props.remotePath) ?? "") && !derived && scripts.length === 0);
      if (isConfig && PASSWORDS_ON.test(content)) yield { at, cause: "It sets PasswordAuthentication yes for sshd." };
    }
    for (const { at, program, args } of commandsOf(resource, /^(sshpass|sed)$/)) {
      if (program === "sshpass") yield { at, cause: "The script logs in with sshpass." };
      const added = (edit: string): string =>
        (/^s\W/.test(edit) ? edit.split(edit[1]!)[2] : edit.split(/[/$] ?[aci]\\? ?(?=Pass)/)[1]) ?? "";
      if (
        program === "sed" &&
        operands(args).some((edit) => PASSWORDS_ON.test(added(edit))) &&
        args.some((arg) => arg.includes("sshd"))
      )
        yield { at, cause: "It sets PasswordAuthentication yes for sshd." };
    }
  },
});

const TRUSTS_ANY_HOST = /StrictHostKeyChecking[= ]+"?(no|off|false|accept-new)\b/i;

export const sshHostKeyPinned = defineRule({
  name: "ssh-host-key-pinned",
  description: "Every SSH connection knows the host's key beforehand.",
  fix: "Set hostKey to the host's public key, or give ssh a known_hosts file that holds it.",
  severity: "high",
  level: "mandatory",
  *check(resource) {
    for (const { at, connection } of connectionsOf(resource))
      if (!connection.hostKey || text(connection.hostKey) === "")
        yield {
          at,
          cause: `The ${at === "connection" ? "host" : "bastion"} has no hostKey, so whoever answers gets the script and its secrets.`,
        };
    const [scan] = commandsOf(resource, /^ssh-keyscan$/);
    if (scan && contentsOf(resource).texts.some(({ path }) => path?.endsWith("known_hosts")))
      yield { at: scan.at, cause: "known_hosts is filled by ssh-keyscan, which takes any key.", advisory: true };
    for (const { at, program, args } of commandsOf(resource, /^(ssh|scp|sftp|rsync|ssh-copy-id|ansible.*)$/))
      if (args.some((arg) => TRUSTS_ANY_HOST.test(arg)))
        yield { at, cause: `${program} runs with StrictHostKeyChecking relaxed, so it trusts whoever answers.` };
  },
});

/** A header with the start of a key after it. A script that only looks for the header passes. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\\{1,4}[rn]|[\s'"]){0,200}(Proc-Type|[A-Za-z0-9+/]{40})/;

export const noPrivateKeyInCommand = defineRule({
  name: "no-private-key-in-command",
  description: "No private key is part of a command line.",
  fix: "Pass the key on standard input or as a protected parameter, and replace it: it may be in logs already.",
  severity: "high",
  level: "mandatory",
  *check(resource) {
    for (const { at, commandLine, text: content } of contentsOf(resource).texts)
      if (commandLine && PRIVATE_KEY.test(content))
        yield {
          at,
          cause: "The command holds a private key, which shows in the host's process list and in error messages.",
        };
  },
});
