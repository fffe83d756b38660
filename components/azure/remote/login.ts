// Logs in as azure-native does, so that a step runs as whoever made its VM.
import type { TokenCredential } from "@azure/identity";
import execa from "execa";
import fs from "node:fs/promises";

/** The provider's settings that bear on a login, each with the variables that it falls back on. */
export const loginVariables = {
  environment: ["ARM_ENVIRONMENT", "AZURE_ENVIRONMENT"],
  metadataHost: ["ARM_METADATA_HOSTNAME"],
  tenantId: ["ARM_TENANT_ID"],
  clientId: ["ARM_CLIENT_ID"],
  clientSecret: ["ARM_CLIENT_SECRET"],
  clientCertificatePath: ["ARM_CLIENT_CERTIFICATE_PATH"],
  clientCertificatePassword: ["ARM_CLIENT_CERTIFICATE_PASSWORD"],
  useOidc: ["ARM_USE_OIDC"],
  oidcAudience: ["ARM_OIDC_AUDIENCE"],
  oidcToken: ["ARM_OIDC_TOKEN"],
  oidcTokenFilePath: ["ARM_OIDC_TOKEN_FILE_PATH"],
  oidcRequestUrl: ["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL"],
  oidcRequestToken: ["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"],
  useMsi: ["ARM_USE_MSI"],
  useDefaultAzureCredential: ["ARM_USE_DEFAULT_AZURE_CREDENTIAL"],
};

export type LoginSettings = Partial<Record<keyof typeof loginVariables, string>>;

export interface Login {
  credential: TokenCredential;
  /** Resource Manager's URL. */
  endpoint: string;
}

const clouds = [
  { names: /^(public|azurecloud|azurepubliccloud)$/i, arm: "management.azure.com", login: "login.microsoftonline.com" },
  {
    names: /^(azure)?usgov(ernment)?(cloud)?$/i,
    arm: "management.usgovcloudapi.net",
    login: "login.microsoftonline.us",
  },
  { names: /^(azure)?china(cloud)?$/i, arm: "management.chinacloudapi.cn", login: "login.chinacloudapi.cn" },
];

const isOn = (flag = ""): boolean => flag.toLowerCase() === "true";

function withEnvironment(given: LoginSettings): LoginSettings {
  const entries = Object.entries(loginVariables).map(([key, variables]) => [
    key,
    [given[key as keyof LoginSettings], ...variables.map((name) => process.env[name])].find(Boolean),
  ]);
  return Object.fromEntries(entries) as LoginSettings;
}

/** The provider takes PKCS #12 or PEM, and Microsoft's JavaScript SDK only PEM. */
async function certificateIn(file: string, password = ""): Promise<string> {
  const text = await fs.readFile(file, "latin1");
  if (text.includes("-----BEGIN ")) return text;
  const args = ["pkcs12", "-in", file, "-nodes", "-passin", "env:PASSWORD"];
  const { stdout, stderr, failed } = await execa("openssl", args, { env: { PASSWORD: password }, reject: false });
  if (failed) throw new Error(`openssl cannot read the certificate ${file}. ${stderr}`);
  return stdout;
}

async function oidcToken(settings: LoginSettings): Promise<string> {
  if (settings.oidcToken) return settings.oidcToken;
  if (settings.oidcTokenFilePath) return (await fs.readFile(settings.oidcTokenFilePath, "utf8")).trim();
  if (!settings.oidcRequestUrl)
    throw new Error("useOidc is on, with neither a token nor a URL at which to ask for one.");
  const url = new URL(settings.oidcRequestUrl);
  url.searchParams.set("audience", settings.oidcAudience ?? "api://AzureADTokenExchange");
  const response = await fetch(url, { headers: { Authorization: `Bearer ${settings.oidcRequestToken}` } });
  if (!response.ok) throw new Error(`${url.host} answered the request for an OIDC token with ${response.status}.`);
  return ((await response.json()) as { value: string }).value;
}

/** The first method that is set up, in the provider's order. */
async function configuredCredential(settings: LoginSettings, authorityHost: string): Promise<TokenCredential | void> {
  const identity = await import("@azure/identity");
  const { tenantId = "", clientId = "", clientSecret, clientCertificatePath } = settings;
  const options = { authorityHost };
  if (isOn(settings.useDefaultAzureCredential)) return new identity.DefaultAzureCredential(options);
  if (clientCertificatePath) {
    const certificate = await certificateIn(clientCertificatePath, settings.clientCertificatePassword);
    return new identity.ClientCertificateCredential(tenantId, clientId, { certificate }, options);
  }
  if (clientSecret) return new identity.ClientSecretCredential(tenantId, clientId, clientSecret, options);
  if (isOn(settings.useOidc)) {
    return new identity.ClientAssertionCredential(tenantId, clientId, () => oidcToken(settings), options);
  }
  if (isOn(settings.useMsi)) return new identity.ManagedIdentityCredential({ clientId: settings.clientId });
}

/** The CLI's tokens are good only in the cloud that it is set to. */
async function cliLogin(subscription: string): Promise<Login> {
  const { AzureCliCredential } = await import("@azure/identity");
  const { stdout, stderr, failed } = await execa("az", ["cloud", "show", "--output", "json"], { reject: false });
  if (failed) throw new Error(`No login to Azure. Install \`az\` and run \`az login\`, or set ARM_*. ${stderr}`.trim());
  const { resourceManager } = (JSON.parse(stdout) as { endpoints: { resourceManager: string } }).endpoints;
  return { credential: new AzureCliCredential({ subscription }), endpoint: resourceManager.replace(/\/$/, "") };
}

export async function logIn(subscription: string, given: LoginSettings = {}): Promise<Login> {
  const settings = withEnvironment(given);
  const cloud = clouds.find(({ names }) => names.test(settings.environment ?? "public"));
  const credential = await configuredCredential(settings, `https://${(cloud ?? clouds[0]!).login}`);
  if (!credential) return cliLogin(subscription);
  if (cloud && !settings.metadataHost) return { credential, endpoint: `https://${cloud.arm}` };
  throw new Error(`Bulkhead reaches the cloud ${settings.metadataHost ?? settings.environment} only by \`az login\`.`);
}
