import fs from "node:fs";
import https from "node:https";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import execa from "execa";
import { readScript } from "../../../components/hosts/scripts";
import { selfSigned, temporaryFolder } from "./fixtures";

const folder = temporaryFolder();
const serving = selfSigned("/CN=api", { extra: ["-addext", "subjectAltName=IP:127.0.0.1"] });
const client = selfSigned("/CN=caller");

/** Describes each request back to its caller, and refuses /forbidden. */
const server = https.createServer(
  { cert: serving.certPem, key: serving.keyPem, requestCert: true, rejectUnauthorized: false },
  (request, response) => {
    const caller = (request.socket as TLSSocket).getPeerCertificate().subject?.CN ?? "anonymous";
    void text(request).then((body) => {
      if (request.url === "/forbidden") response.writeHead(403).end('{"kind":"Status","message":"not you"}');
      else response.end([caller, request.method, request.headers["content-type"], body].join(" ").trim());
    });
  },
);

async function run(commands: string): Promise<{ exitCode?: number; stdout: string }> {
  const script = `set -euo pipefail\n${readScript("lib/api.sh")}\napi_ca=ca.crt api_client=\n${commands}`;
  const ENDPOINT = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  // Nothing can use this proxy, so a call that heeds it fails.
  const env = { ENDPOINT, https_proxy: "unusable://", no_proxy: "", NO_PROXY: "" };
  const { exitCode, stdout } = await execa("bash", ["--norc", "-c", script], { cwd: folder, env, reject: false });
  return { exitCode, stdout };
}

(process.platform === "linux" ? describe : describe.skip)("the shell's API client", () => {
  beforeAll(async () => {
    const kubeconfig = `  client-certificate-data: ${btoa(client.certPem)}\n  client-key-data: ${btoa(client.keyPem)}\n`;
    const files = { "ca.crt": serving.certPem, "client.crt": client.certPem, "client.key": client.keyPem, kubeconfig };
    for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), content);
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  });
  afterAll(() => void server.close());

  test.each([
    ["anonymously", "api GET /", "anonymous GET application/json"],
    [
      "with a kubeconfig's credential in a file",
      "client_of kubeconfig >client.pem; api_client=client.pem; api PATCH / '{\"a\": 1}'",
      'caller PATCH application/merge-patch+json {"a": 1}',
    ],
    [
      "with a credential in variables",
      'api_cert=$(<client.crt) api_key=$(<client.key); api_call POST / {}; echo "$status $body"',
      "200 caller POST application/json {}",
    ],
  ])("calls %s", async (_name, commands, stdout) => {
    expect(await run(commands)).toEqual({ exitCode: 0, stdout });
  });

  test("a refusal fails and says why", async () => {
    expect(await run("api GET /forbidden")).toEqual({ exitCode: 22, stdout: '{"kind":"Status","message":"not you"}' });
    expect(await run("api_call GET /forbidden || api_error")).toEqual({ exitCode: 0, stdout: "not you" });
  });

  test("api_status never fails, and gives 000 for a server that it cannot trust", async () => {
    const commands = "api_status GET /; api_status GET /forbidden; api_ca=client.crt; api_status GET /";
    expect(await run(commands)).toEqual({ exitCode: 0, stdout: "200\n403\n000" });
  });
});
