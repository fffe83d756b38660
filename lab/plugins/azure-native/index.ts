import fs from "node:fs";
import path from "node:path";
import { writeLauncher } from "../../toolchain/launcher";
import { remove } from "./resource-manager";
import { certificateFile, serviceCertificate } from "./service/certificate";
import { activityFile } from "./service/rights";
import { all, azureDir } from "./store";
import { resetSubscription } from "./subscription";

export { activity as identityActivity } from "./service/rights";
export { visitor } from "./fabric";
export { visit } from "./service-balancers";
export { all as azureResources } from "./store";
export { changeSubscription } from "./subscription";

/** An environment in which Microsoft's SDK logs in to the stand-in, and to nothing else. */
export async function labAzureEnv(): Promise<Record<string, string>> {
  const folder = path.join(azureDir, "bin");
  writeLauncher(path.join(folder, "az"), "azure-native/az.js");
  await serviceCertificate();
  const logins = Object.keys(process.env).filter((name) =>
    /^(ARM|AZURE)_|^https_proxy$|^http_proxy$|^all_proxy$/i.test(name),
  );
  return {
    ...Object.fromEntries(logins.map((name) => [name, ""])),
    PATH: [folder, process.env.PATH].join(path.delimiter),
    NODE_EXTRA_CA_CERTS: certificateFile,
  };
}

/** Deletes every resource group and its lab hosts, as one would after losing a stack's state, and makes the subscription new. */
export async function emptySubscription(): Promise<void> {
  for (const { id } of all("resourceGroup")) await remove(id);
  resetSubscription();
  fs.rmSync(activityFile, { force: true });
}
