import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { execOnHost } from "../../lab";

const decryptAll = `cd /var/lib/waagent
for file in Microsoft.*/config/*.settings; do
  jq -r '.runtimeSettings[0].handlerSettings.protectedSettings // empty' "$file" | base64 -d |
    openssl cms -decrypt -inform DER -inkey ./*.prv 2>/dev/null | jq -r '.protectedParameters[] | select(.name == "BULKHEAD_PAYLOAD").value'
done`;

/** The steps' payloads that root can recover from the agent's files on a VM's disk. */
export async function payloadsOnDisk(host: string): Promise<string[]> {
  const { stdout, stderr } = await execOnHost(host, ["bash", "-c", decryptAll]);
  expect(stderr).toBe("");
  return stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => gunzipSync(Buffer.from(line, "base64")).toString());
}

/** The same, once the timer that erases them has had its chance. */
export async function payloadsLeftOnDisk(host: string): Promise<string[]> {
  for (let attempt = 0; attempt < 60 && (await payloadsOnDisk(host)).length > 0; attempt++) await sleep(1000);
  return payloadsOnDisk(host);
}
