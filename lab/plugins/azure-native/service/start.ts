import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { ensureBridge } from "../../../network";
import { labFile } from "../../../paths";
import { lockFile, withLock } from "../../../setup/lock";
import { azureDir } from "../store";

/** On the lab's gateway. */
export const ports = { resourceManager: 18443, metadata: 18080 };

/** Starts the process that serves Azure's API and metadata, unless it runs. It ends with the lab. */
export function startService(): Promise<void> {
  return withLock("azure-service", async () => {
    await ensureBridge();
    const running = await lockFile(path.join(azureDir, "service.lock"), { wait: false });
    if (running === undefined) return;
    const log = path.join(azureDir, "service.log");
    const service = spawn(process.execPath, [labFile("dist/plugins/azure-native/service/main.js")], {
      detached: true,
      cwd: "/",
      // It holds the lock for as long as it lives.
      stdio: ["ignore", "ignore", fs.openSync(log, "w"), running, "ipc"],
    });
    fs.closeSync(running);
    const [said] = await Promise.race([once(service, "message"), once(service, "exit")]);
    if (said !== "listening") throw new Error(`The stand-in for Azure did not start. See ${log}.`);
    service.disconnect();
    service.unref();
  });
}
