import pLimit from "p-limit";
import type { Remote } from "../../hosts/remote";
import type { AzureAccess } from "../plan/access";
import { type Vm, vmWithId } from "./client";
import { CLI_TIMEOUT_SECONDS, removeLeftovers } from "./leftovers";
import { runCommand } from "./run-command";
import { download, upload } from "./transfer";

/** Root on an Azure VM with no network path to it: scripts go by Run Command, files through blob storage. */
export function azureRemote({ vmId, transferAccountId }: AzureAccess): Remote {
  const oneAtATime = pLimit(1);
  let opened: Promise<Vm> | undefined;
  async function open(): Promise<Vm> {
    const vm = await vmWithId(vmId);
    await removeLeftovers(vm, { ofSteps: false });
    return vm;
  }
  const run: Remote["run"] = (text, secrets = {}) =>
    oneAtATime(async () => {
      const script = `#!/bin/bash\nexport HOME=/root\n${text}`;
      return runCommand(await (opened ??= open()), {
        sender: "cli",
        script,
        secrets,
        timeoutSeconds: CLI_TIMEOUT_SECONDS,
      });
    });
  return {
    run,
    download: (path, localFile) => download({ run, accountId: transferAccountId, path, localFile }),
    upload: (path, localFile) => upload({ run, accountId: transferAccountId, path, localFile }),
    close: async () => undefined,
  };
}
