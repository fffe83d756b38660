import net from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type ConnectConfig } from "ssh2";
import { requireLabAddress, type Context } from "../framework";
import { sshSettings } from "./credentials";
import { inGoWords } from "./errors";
import type { Connection, Endpoint } from "./inputs";

export async function withConnection<Result>(
  connection: Connection,
  context: Context,
  use: (client: Client) => Promise<Result>,
): Promise<Result> {
  const { proxy } = connection;
  requireLabAddress(connection.host);
  if (proxy) requireLabAddress(proxy.host);
  const settings = await sshSettings(connection);

  let bastion: Client | undefined;
  let client: Client | undefined;
  try {
    if (proxy) {
      bastion = await sshSettings(proxy)
        .then((proxySettings) => dial("Dial proxy", proxy, proxySettings, context))
        .catch(blameProxy);
      client = await dialThrough(bastion, connection, settings, context).catch(blameProxy);
    } else {
      client = await dial("Dial", connection, settings, context);
    }
    return await use(client);
  } finally {
    client?.end();
    bastion?.end();
  }
}

function blameProxy(error: Error): never {
  throw new Error(`proxy: ${error.message}`);
}

function dial(label: string, endpoint: Endpoint, settings: ConnectConfig, context: Context): Promise<Client> {
  return retry(label, endpoint, context, async () => handshake(await connect(endpoint), settings));
}

/** Officially the handshake is retried on the tunnel that its first failure closed, so it has one real chance. */
async function dialThrough(bastion: Client, to: Endpoint, settings: ConnectConfig, context: Context): Promise<Client> {
  let tunnel: Duplex | undefined = await retry("Dial from proxy", to, context, () => forward(bastion, to));
  return retry("Dial", to, context, async () => {
    const unused = tunnel;
    tunnel = undefined;
    if (unused === undefined) throw new Error("ssh: handshake failed: EOF");
    return handshake(unused, settings);
  });
}

/** A refused login and a wrong host key are retried like any other error. */
async function retry<T>(label: string, endpoint: Endpoint, context: Context, attempt: () => Promise<T>): Promise<T> {
  const limit = endpoint.dialErrorLimit;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (limit >= 0 && failures >= limit) {
        throw new Error(`after ${failures} failed attempts: ${(error as Error).message}`);
      }
    }
    context.log.status(`${label} ${failures + 1}/${limit < 0 ? "inf" : limit} failed: retrying`);
    await sleep(Math.min(100 * 1.5 ** failures, 5000));
    if (context.signal.aborted) throw new Error("context canceled");
  }
}

/** The timeout covers the TCP connection alone: not the handshake, and not the command. */
function connect({ host, port, perDialTimeout }: Endpoint): Promise<net.Socket> {
  return new Promise((resolve, reject) => {
    // Go turns on TCP keepalives, which is how the official provider ever notices a host that lost power.
    const keepAlive = { keepAlive: true, keepAliveInitialDelay: 15_000 };
    const socket = net.connect({ host, port, noDelay: true, timeout: perDialTimeout * 1000, ...keepAlive });
    socket.once("timeout", () => socket.destroy(new Error("i/o timeout")));
    socket.once("connect", () => resolve(socket.setTimeout(0)));
    socket.on("error", (error) => {
      reject(new Error(`dial tcp ${host}:${port}: ${inGoWords(error)}`));
    });
  });
}

function forward(bastion: Client, { host, port }: Endpoint): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    bastion.forwardOut("0.0.0.0", 0, host, port, (error, tunnel) => {
      if (error) reject(new Error(`ssh: rejected: connect failed (${error.message})`));
      else resolve(tunnel);
    });
  });
}

function handshake(sock: Duplex, settings: ConnectConfig): Promise<Client> {
  return new Promise((resolve, reject) => {
    const client = new Client();
    const fail = (reason: string): void => {
      reject(new Error(`ssh: handshake failed: ${reason}`));
      sock.destroy();
    };
    client.once("ready", () => resolve(client));
    client.once("close", () => fail("EOF"));
    client.on("error", (error) => fail(inGoWords(error)));
    client.connect({ ...settings, sock });
  });
}
