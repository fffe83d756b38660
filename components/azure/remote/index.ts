import type { AzureAccess } from "../plan/access";
import { download, upload } from "./transfer";
import { runCommandsOn } from "./run-command";
import type { Remote } from "../../hosts/remote";

/** Root on an Azure VM with no network path to it: scripts go by Run Command, files through blob storage. */
export function azureRemote({ vmId, transferAccountId }: AzureAccess): Remote {
  const run = runCommandsOn(vmId);
  return {
    run,
    download: (path, localFile) => download({ run, accountId: transferAccountId, path, localFile }),
    upload: (path, localFile) => upload({ run, accountId: transferAccountId, path, localFile }),
    close: async () => undefined,
  };
}
