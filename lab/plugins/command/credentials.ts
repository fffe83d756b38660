import { once } from "node:events";
import net from "node:net";
import { utils, type ConnectConfig, type ServerHostKeyAlgorithm } from "ssh2";
import sshpk from "sshpk";
import { inGoWords } from "./errors";
import type { Endpoint } from "./inputs";

/** Mistakes found here fail at once, with no dialling. */
export async function sshSettings(endpoint: Endpoint): Promise<ConnectConfig> {
  const { user, hostKey, privateKey, privateKeyPassword } = endpoint;
  const pinning = hostKey === undefined ? {} : pin(hostKey);
  const key = privateKey === undefined ? undefined : readKey(privateKey, privateKeyPassword);

  // Officially a stale agent socket fails even with a key at hand, and with a key the agent's keys get no turn.
  const agent = endpoint.agentSocketPath ?? (process.env.SSH_AUTH_SOCK || undefined);
  if (agent !== undefined) await touchAgent(agent);
  return { username: user, readyTimeout: 0, ...pinning, ...(key ?? { agent }) };
}

/** Only the first key counts, and only its own algorithm is offered: for RSA that is SHA-1, which sshd refuses. */
function pin(hostKey: string): ConnectConfig {
  const [, type, encoded] = /^(?!\s*#)(?:.*?\s)??((?:ssh|ecdsa)-\S+)[ \t]+(\S+)/m.exec(hostKey) ?? [];
  const key = utils.parseKey(`${type} ${encoded}`);
  if (key instanceof Error) throw new Error("failed to parse host key: ssh: no key found");
  return {
    algorithms: { serverHostKey: [type as ServerHostKeyAlgorithm] },
    hostVerifier: (offered: Buffer) => offered.equals(key.getPublicSSH()),
  };
}

function readKey(text: string, passphrase: string | undefined): ConnectConfig {
  // ssh2 reads every form that Go does, except PKCS#8.
  const privateKey = text.includes("BEGIN PRIVATE KEY") ? sshpk.parsePrivateKey(text).toString("openssh") : text;
  const withoutPassphrase = utils.parseKey(privateKey);
  if (passphrase !== undefined && !(withoutPassphrase instanceof Error)) {
    throw new Error("ssh: not an encrypted key");
  }
  const key = passphrase === undefined ? withoutPassphrase : utils.parseKey(privateKey, passphrase);
  if (key instanceof Error) throw new Error(`ssh: ${/passphrase/i.test(key.message) ? key.message : "no key found"}`);
  if (!key.isPrivateKey()) throw new Error("ssh: no key found");
  return { privateKey, passphrase };
}

async function touchAgent(path: string): Promise<void> {
  const socket = net.connect({ path });
  await once(socket, "connect").catch((error: Error) => {
    throw new Error(`dial unix ${path}: ${inGoWords(error)}`);
  });
  socket.destroy();
}
