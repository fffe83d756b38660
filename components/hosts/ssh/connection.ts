import type { Duplex } from "node:stream";
import { promisify } from "node:util";
import { Client, type ServerHostKeyAlgorithm, utils } from "ssh2";
import sshpk from "sshpk";
import type { SshAccess, SshEndpoint } from "../../plan/inventory";

const KEEPALIVE_MS = 5000;

/** Logs in once. A retry could make sshd's PerSourcePenalties lock this address out, good keys included. */
function logIn(
  { host, port, user, hostKey, privateKey }: SshEndpoint,
  silenceMs: number,
  sock?: Duplex,
): Promise<Client> {
  return new Promise((resolve, reject) => {
    const fail = (why: string): void => reject(new Error(`SSH to ${user}@${host}:${port} failed: ${why}`));
    const pinned = utils.parseKey(hostKey.trim());
    if (pinned instanceof Error) return fail("its hostKey is not an SSH public key.");
    const agent = privateKey ? undefined : process.env.SSH_AUTH_SOCK;
    if (!privateKey && !agent) return fail("the stack has no private key for it and SSH_AUTH_SOCK is not set.");

    const client = new Client();
    client
      .on("ready", () => resolve(client.setNoDelay(true)))
      .on("error", (error) => fail(error.message))
      .on("close", () => fail("the connection closed."))
      .connect({
        host,
        port,
        sock,
        username: user,
        // The command provider takes PKCS#8 too, and ssh2 does not.
        privateKey: privateKey && sshpk.parsePrivateKey(privateKey, "pem").toString("openssh"),
        agent,
        authHandler: [privateKey ? "publickey" : "agent"],
        // A host has a key of each type, and must be asked for the one that is pinned.
        algorithms: {
          serverHostKey:
            pinned.type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256"] : [pinned.type as ServerHostKeyAlgorithm],
        },
        hostVerifier: (offered: Buffer) => {
          const matches = offered.equals(pinned.getPublicSSH());
          if (!matches) fail("its host key is not the one that the stack pins.");
          return matches;
        },
        readyTimeout: silenceMs,
        keepaliveInterval: KEEPALIVE_MS,
        keepaliveCountMax: silenceMs / KEEPALIVE_MS + 1,
      });
  });
}

export interface Connection {
  client: Promise<Client>;
  close(): Promise<void>;
}

const hangUp = (client: Promise<Client>): Promise<void> =>
  client.then(
    (open) => void open.end(),
    () => undefined,
  );

/** Nodes share one login to a bastion: sshd's MaxStartups drops a crowd, and a refused key would be tried by each. */
const bastions = new Map<string, { client: Promise<Client>; users: number }>();

function shareBastion(endpoint: SshEndpoint, silenceMs: number): Connection {
  const id = JSON.stringify(endpoint);
  const shared = bastions.get(id) ?? { client: logIn(endpoint, silenceMs), users: 0 };
  bastions.set(id, shared);
  shared.users++;
  return {
    client: shared.client,
    async close() {
      if (--shared.users > 0) return;
      bastions.delete(id);
      await hangUp(shared.client);
    },
  };
}

export function tunnel(
  bastion: Client,
  { host, port }: Pick<SshEndpoint, "host" | "port">,
  silenceMs: number,
): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const fail = (why: string): void => reject(new Error(`The bastion cannot reach ${host}:${port}: ${why}`));
    const timer = setTimeout(() => fail("no answer."), silenceMs);
    promisify(bastion.forwardOut.bind(bastion))("127.0.0.1", 0, host, port)
      .then(resolve, (error: Error) => fail(error.message))
      .finally(() => clearTimeout(timer));
  });
}

/** Gives up on a host that says nothing for `silenceMs`. */
export function connect(access: SshAccess, silenceMs = 10_000): Connection {
  const bastion = access.bastion && shareBastion(access.bastion, silenceMs);
  const client = bastion
    ? bastion.client.then(async (hop) => logIn(access, silenceMs, await tunnel(hop, access, silenceMs)))
    : logIn(access, silenceMs);
  return {
    client,
    async close() {
      await hangUp(client);
      await bastion?.close();
    },
  };
}
