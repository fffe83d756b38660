// Which credential and cloud a login takes. No test asks for a token.
import execa from "execa";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { logIn, loginVariables } from "../../components/azure/remote/login";

jest.mock("@azure/identity", () => {
  const named = (kind) => [`${kind}Credential`, jest.fn((...args) => ({ kind, args }))];
  const kinds = ["AzureCli", "ClientAssertion", "ClientCertificate", "ClientSecret", "DefaultAzure", "ManagedIdentity"];
  return Object.fromEntries(kinds.map(named));
});

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-test-"));
const app = { tenantId: "tenant", clientId: "client" };
const login = (settings = {}) => logIn("sub", settings) as Promise<any>;
const original = { ...process.env };

beforeEach(() => {
  Object.assign(process.env, original);
  for (const name of Object.values(loginVariables).flat()) delete process.env[name];
});
afterAll(() => fs.rmSync(folder, { recursive: true }));

test("with nothing set up it is the CLI's login, in the VM's subscription and the CLI's cloud", async () => {
  const cloud = JSON.stringify({ endpoints: { resourceManager: "https://arm.example/" } });
  fs.writeFileSync(`${folder}/az`, `#!/bin/sh\necho '${cloud}'`, { mode: 0o755 });
  process.env.PATH = folder;
  expect(await login()).toEqual({
    credential: { kind: "AzureCli", args: [{ subscription: "sub" }] },
    endpoint: "https://arm.example",
  });
  process.env.PATH = `${folder}/none`;
  await expect(login()).rejects.toThrow("run `az login`");
});

test.each([
  [{ clientSecret: "s", useOidc: "true", useMsi: "true" }, "ClientSecret"],
  [{ useOidc: "true", useMsi: "true" }, "ClientAssertion"],
  [{ useOidc: "false", useMsi: "True" }, "ManagedIdentity"],
  [{ useDefaultAzureCredential: "true", clientSecret: "s" }, "DefaultAzure"],
])("%j gives %s", async (settings, kind) => {
  expect((await login({ ...app, ...settings })).credential.kind).toBe(kind);
});

test.each([
  [undefined, "management.azure.com", "login.microsoftonline.com"],
  ["USGovernment", "management.usgovcloudapi.net", "login.microsoftonline.us"],
  ["AzureChinaCloud", "management.chinacloudapi.cn", "login.chinacloudapi.cn"],
])("the cloud %s is at %s", async (environment, arm, authority) => {
  const { credential, endpoint } = await login({ ...app, clientSecret: "s", environment });
  expect([endpoint, credential.args[3]]).toEqual([`https://${arm}`, { authorityHost: `https://${authority}` }]);
});

test.each([{ environment: "german" }, { metadataHost: "stack.example" }])(
  "%j is never taken for the public cloud",
  (cloud) => expect(login({ ...app, clientSecret: "s", ...cloud })).rejects.toThrow("only by `az login`"),
);

test("the provider's settings come before the environment", async () => {
  Object.assign(process.env, { ARM_TENANT_ID: "env-tenant", ARM_CLIENT_ID: "env-client", ARM_CLIENT_SECRET: "env" });
  expect((await login({ clientId: "own" })).credential.args.slice(0, 3)).toEqual(["env-tenant", "own", "env"]);
});

test("a pipeline's OIDC token is asked for afresh each time", async () => {
  let asked = 0;
  const server = http.createServer(({ url, headers }, response) =>
    response.end(JSON.stringify({ value: `${++asked} ${decodeURIComponent(url!)} ${headers.authorization}` })),
  );
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  process.env.ACTIONS_ID_TOKEN_REQUEST_URL = `http://127.0.0.1:${(server.address() as any).port}/?v=2`;
  process.env.ACTIONS_ID_TOKEN_REQUEST_TOKEN = "job";
  const assertion = (await login({ ...app, useOidc: "true" })).credential.args[2];
  await assertion();
  expect(await assertion().finally(() => server.close())).toBe(
    "2 /?v=2&audience=api://AzureADTokenExchange Bearer job",
  );
});

test("a PKCS #12 certificate is read with its password", async () => {
  const openssl = (args) => execa("openssl", args.split(" "), { cwd: folder });
  await openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=app -keyout key.pem -out cert.pem");
  await openssl("pkcs12 -export -inkey key.pem -in cert.pem -passout pass:open -out app.pfx");
  const settings = { ...app, clientCertificatePath: `${folder}/app.pfx`, clientCertificatePassword: "open" };
  expect((await login(settings)).credential.args[2].certificate).toMatch(/BEGIN CERTIFICATE[^]*BEGIN PRIVATE KEY/);
  await expect(login({ ...settings, clientCertificatePassword: "wrong" })).rejects.toThrow(
    "cannot read the certificate",
  );
});
