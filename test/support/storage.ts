// Real object stores for the backups' tests: MinIO from conda-forge, and Microsoft's Azurite from npm. Both speak TLS.
import execa from "execa";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { cached } from "../../lab/setup/cache";
import { condaInstall } from "../../lab/setup/download";
import { eventually } from "./cluster";

const condaPackages = ["minio-server==2025.01.20.14.49.07", "minio-client==2025.08.13.08.35.41"];
const npmPackages = ["azurite@3.35.0", "@azure/storage-blob@12.26.0"];

const installMinio = () =>
  cached({
    name: "minio",
    activity: "downloading MinIO",
    inputs: condaPackages,
    build: (folder) => condaInstall(folder, condaPackages),
  });

const installAzurite = () =>
  cached({
    name: "azurite",
    activity: "downloading Azurite",
    inputs: npmPackages,
    build: (folder) => execa("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", ...npmPackages]),
  });

/** A folder, a certificate and a free port for a server at `address`. */
async function placeAt(address: string) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-storage-"));
  const [cert, key] = ["public.crt", "private.key"].map((name) => path.join(folder, name));
  const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
  const names = ["-subj", "/CN=storage", "-addext", `subjectAltName=IP:${address}`];
  await execa("openssl", ["req", "-x509", ...newKey, ...names, "-days", "2", "-out", cert]);
  const probe = net.createServer().listen(0, address);
  await once(probe, "listening");
  const { port } = probe.address() as net.AddressInfo;
  await once(probe.close(), "close");
  return { folder, cert, key, port, caCertPem: fs.readFileSync(cert, "utf8"), url: `https://${address}:${port}` };
}

const stopper = (server: execa.ExecaChildProcess, folder: string) => async () => {
  server.kill("SIGKILL");
  await server;
  fs.rmSync(folder, { recursive: true, force: true });
};

/** With a bucket `backups`. */
export async function startMinio(address: string) {
  const bin = path.join(await installMinio(), "bin");
  const { folder, cert, port, caCertPem, url } = await placeAt(address);
  const password = randomBytes(16).toString("hex");
  const server = execa(
    path.join(bin, "minio"),
    ["server", "--quiet", "--address", `${address}:${port}`, "--certs-dir", folder, path.join(folder, "data")],
    {
      env: {
        HOME: folder,
        MINIO_ROOT_USER: "owner",
        MINIO_ROOT_PASSWORD: password,
        MINIO_BROWSER: "off",
        MINIO_UPDATE: "off",
      },
      stdio: "ignore",
      reject: false,
    },
  );
  const env = {
    HOME: folder,
    SSL_CERT_FILE: cert,
    NO_PROXY: address,
    MC_HOST_s3: url.replace("://", `://owner:${password}@`),
  };
  const mc = async (...args: string[]) => (await execa(path.join(bin, "mc"), ["--quiet", ...args], { env })).stdout;
  await eventually(() => mc("mb", "s3/backups"), 90);

  /** The `backup.s3` of a new user, who may do only this. */
  async function settingsFor(actions: string[], bucket = "backups") {
    const accessKeyId = `user${randomBytes(4).toString("hex")}`;
    const secretAccessKey = `${randomBytes(12).toString("hex")}/+"\\:$`;
    const policy = path.join(folder, "policy.json");
    const Resource = [`arn:aws:s3:::${bucket}`, `arn:aws:s3:::${bucket}/*`];
    const Statement = [{ Effect: "Allow", Action: actions.map((action) => `s3:${action}`), Resource }];
    fs.writeFileSync(policy, JSON.stringify({ Version: "2012-10-17", Statement }));
    await mc("admin", "policy", "create", "s3", accessKeyId, policy);
    await mc("admin", "user", "add", "s3", accessKeyId, secretAccessKey);
    await mc("admin", "policy", "attach", "s3", accessKeyId, "--user", accessKeyId);
    return { endpoint: url, bucket, accessKeyId, secretAccessKey, caCertPem };
  }

  return {
    mc,
    settingsFor,
    async list(prefix: string) {
      const lines = (await mc("find", "s3/backups")).split("\n");
      return lines.map((line) => line.replace("s3/backups/", "")).filter((name) => name.startsWith(prefix));
    },
    download: (name: string, file: string) => mc("cp", `s3/backups/${name}`, file),
    stop: stopper(server, folder),
  };
}

/** With a container `backups`. Microsoft's own library signs the tokens. */
export async function startAzurite(address: string) {
  const modules = path.join(await installAzurite(), "node_modules");
  const sdk = require(path.join(modules, "@azure/storage-blob"));
  const { folder, cert, key, port, caCertPem, url } = await placeAt(address);
  const accountKey = randomBytes(32).toString("base64");
  const listen = ["--blobHost", address, "--blobPort", `${port}`, "--cert", cert, "--key", key];
  const server = execa(
    "node",
    [
      path.join(modules, "azurite/dist/src/blob/main.js"),
      ...listen,
      "--location",
      folder,
      "--silent",
      "--disableTelemetry",
    ],
    { env: { AZURITE_ACCOUNTS: `account:${accountKey}` }, stdio: "ignore", reject: false },
  );
  const containerUrl = `${url}/account/backups`;
  const credential = new sdk.StorageSharedKeyCredential("account", accountKey);
  const inDays = (days: number) => new Date(Date.now() + days * 86_400_000);
  const ownersToken = sdk.generateAccountSASQueryParameters(
    { services: "b", resourceTypes: "sco", permissions: sdk.AccountSASPermissions.parse("rwlc"), expiresOn: inDays(1) },
    credential,
  );
  const call = async (target: string, ...options: string[]) =>
    (
      await execa("curl", [
        "-fsS",
        "--noproxy",
        "*",
        "--cacert",
        cert,
        ...options,
        `${containerUrl}${target}&${ownersToken}`,
      ])
    ).stdout;
  await eventually(() => call("?restype=container", "-X", "PUT"), 90);

  return {
    /** The `backup.azureBlob` of a token with these permissions. */
    settingsFor(permissions: string, days = 90) {
      const values = {
        containerName: "backups",
        permissions: sdk.ContainerSASPermissions.parse(permissions),
        expiresOn: inDays(days),
      };
      return { containerUrl, sasToken: `${sdk.generateBlobSASQueryParameters(values, credential)}`, caCertPem };
    },
    async list(prefix: string) {
      const listing = await call(`?restype=container&comp=list&prefix=${prefix}`);
      return [...listing.matchAll(/<Name>([^<]*)/g)].map(([, name]) => name);
    },
    download: (name: string, file: string) => call(`/${name}?timeout=60`, "-o", file),
    stop: stopper(server, folder),
  };
}
