import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import net from "node:net";
import { Server, utils, type Connection, type ParsedKey, type Session } from "ssh2";
import { listen } from "../../../bench/ports";

export { freePort, listen } from "../../../bench/ports";

export function ecdsaKey() {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const sec1 = privateKey.export({ type: "sec1", format: "pem" }) as string;
  const parsed = utils.parseKey(sec1) as ParsedKey;
  const pkcs8 = privateKey.export({ type: "pkcs8", format: "pem" }) as string;
  return { sec1, pkcs8, parsed, line: `${parsed.type} ${parsed.getPublicSSH().toString("base64")}` };
}

/** An SSH server on loopback that lets one key in, runs commands in `folder` and forwards to loopback. */
export async function startSshServer(allowed: ParsedKey, folder: string, { acceptEnv = false } = {}) {
  const hostKey = ecdsaKey();
  const seen = { connections: 0, forwards: [] as number[] };
  const clients: Connection[] = [];
  const server = new Server({ hostKeys: [hostKey.sec1] }, (client) => {
    seen.connections++;
    clients.push(client);
    client.on("error", () => undefined);
    client.on("authentication", (login) => {
      const known = login.method === "publickey" && login.key.data.equals(allowed.getPublicSSH());
      if (known && (!login.signature || allowed.verify(login.blob!, login.signature, login.hashAlgo))) login.accept();
      else login.reject(["publickey"]);
    });
    client.on("session", (accept) => serveSession(accept(), folder, acceptEnv, () => client.end()));
    client.on("tcpip", (accept, reject, { destPort }) => {
      seen.forwards.push(destPort);
      const socket = net.connect(destPort, "127.0.0.1", () => socket.pipe(accept()).pipe(socket));
      socket.on("error", () => reject());
    });
  });
  const close = () => {
    for (const client of clients) client.end();
    server.close();
  };
  return { port: await listen(server), hostKey: hostKey.line, seen, close };
}

function serveSession(session: Session, cwd: string, acceptEnv: boolean, hangUp: () => void) {
  const env: NodeJS.ProcessEnv = { PATH: process.env.PATH };
  session.on("env", (accept, reject, { key, val }) => {
    if (acceptEnv) env[key] = val;
    (acceptEnv ? accept : reject)?.();
  });
  session.on("exec", (accept, _reject, { command }) => {
    const channel = accept();
    if (command === "hang up") return hangUp();
    const shell = spawn("sh", ["-c", command], { cwd, env });
    channel.pipe(shell.stdin).on("error", () => undefined);
    shell.stdout.pipe(channel, { end: false });
    shell.stderr.pipe(channel.stderr, { end: false });
    shell.on("close", (code, signal) => {
      if (signal) channel.exit(signal);
      else channel.exit(code!);
      channel.end();
    });
  });
}
