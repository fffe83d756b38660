import sshpk from "sshpk";
import { z } from "zod";
import { hostName, integer, pem, text } from "./fields";
import type { SshAccess, SshEndpoint, SshLogin } from "./inventory";

function attempt<T>(parse: () => T): T | Error {
  try {
    return parse();
  } catch (error) {
    return error as Error;
  }
}

/** Takes a .pub file or what ssh-keyscan prints. An RSA pin would make the provider offer SHA-1, which sshd refuses. */
export const hostKey = z.string().transform((given, context) => {
  const [line] = /ssh-ed25519\s+\S+/.exec(given) ?? /ecdsa-sha2-nistp\d+\s+\S+/.exec(given) ?? [];
  const key = attempt(() => sshpk.parseKey((line ?? "").replace(/\s+/, " "), "ssh"));
  if (!(key instanceof Error)) return key.toString("ssh").split(" ", 2).join(" ");
  const fix = "Give the line in the host's /etc/ssh/ssh_host_ed25519_key.pub.";
  if (given.includes("PRIVATE KEY")) context.addIssue(`This is a private key. ${fix}`);
  else if (given.includes("ssh-rsa")) context.addIssue(`An RSA host key cannot be pinned. ${fix}`);
  else context.addIssue(`This is not an Ed25519 or ECDSA public key. ${fix}`);
  return z.NEVER;
});

export const privateKey = pem.superRefine((given, context) => {
  const key = attempt(() => sshpk.parsePrivateKey(given, "pem"));
  if (!(key instanceof Error)) return;
  if (key instanceof sshpk.KeyEncryptedError || given.includes("ENCRYPTED")) {
    context.addIssue("This key has a passphrase. Load it into an SSH agent and leave privateKey out.");
  } else if (given.startsWith("PuTTY")) {
    context.addIssue("This is a PuTTY key. Export it in OpenSSH format.");
  } else {
    context.addIssue("Give a private key's contents, not its path or its public half.");
  }
});

const publicKeyOf = (pem: string): string => sshpk.parsePrivateKey(pem, "pem").toPublic().toString("ssh");

const login = {
  user: text
    .pipe(z.string().regex(/^\w[\w.@-]*$/, "Give an account's name."))
    .default("root")
    .describe("root, or an account with passwordless sudo."),
  port: integer(1, 65_535).default(22).describe("The SSH port."),
  privateKey: privateKey
    .optional()
    .describe("The key's contents; set it with `--secret`. Without one the agent is used."),
  publicKey: text.optional().describe("With an agent: the key it logs in with, so that a lock-out can be ruled out."),
};

export const sshSchema = z.strictObject({
  ...login,
  bastion: z
    .strictObject({
      host: hostName.describe("A jump host."),
      hostKey: hostKey.describe("Its Ed25519 or ECDSA public key."),
      ...login,
      user: login.user.describe("The account on it."),
      privateKey: login.privateKey.describe("Its key, if not the nodes' one."),
    })
    .optional(),
});

export const sshHostShape = {
  sshAddress: hostName.optional().describe("Where SSH reaches the host, if not at `address`."),
  hostKey: hostKey.describe("The host's Ed25519 or ECDSA public key."),
};

type SshHostSettings = z.output<typeof sshSchema> & { address: string; sshAddress?: string; hostKey: string };

export function planSshHost(given: SshHostSettings): { access: SshAccess; logins: SshLogin[] } {
  const { bastion } = given;
  const target = { ...given, host: given.sshAddress ?? given.address };
  const jump = bastion && { ...bastion, privateKey: bastion.privateKey ?? given.privateKey };
  const endpoint = ({ host, port, user, hostKey, privateKey }: SshEndpoint): SshEndpoint => ({
    host,
    port,
    user,
    hostKey,
    privateKey,
  });
  const login = (hop: SshEndpoint & { publicKey?: string }): SshLogin => ({
    host: hop.host,
    port: hop.port,
    user: hop.user,
    publicKey: hop.privateKey ? publicKeyOf(hop.privateKey) : hop.publicKey,
    direct: hop === target,
  });
  return {
    access: { kind: "ssh", ...endpoint(target), bastion: jump && endpoint(jump) },
    logins: (jump ? [target, jump] : [target]).map(login),
  };
}
