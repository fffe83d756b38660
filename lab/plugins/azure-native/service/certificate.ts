import fs from "node:fs";
import path from "node:path";
import { labNetwork } from "../../../network";
import { withLock } from "../../../setup/lock";
import { run } from "../../../setup/run";
import { azureDir } from "../store";

export const certificateFile: string = path.join(azureDir, "service.crt");
const keyFile = path.join(azureDir, "service.key");

/** It is its own root. Images hold it, so it is made once for the lab. */
export function serviceCertificate(): Promise<{ cert: string; key: string }> {
  return withLock("azure-certificate", async () => {
    if (!fs.existsSync(certificateFile)) {
      fs.mkdirSync(azureDir, { recursive: true });
      const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=stand-in";
      const extensions = [
        `subjectAltName=DNS:management.azure.com,IP:${labNetwork.gateway}`,
        "basicConstraints=critical,CA:false",
      ];
      const files = ["-keyout", keyFile, "-out", certificateFile];
      await run(["openssl", ...request.split(" "), ...extensions.flatMap((one) => ["-addext", one]), ...files]);
    }
    return { cert: fs.readFileSync(certificateFile, "utf8"), key: fs.readFileSync(keyFile, "utf8") };
  });
}
