import { gunzipSync } from "node:zlib";
import { execOnHost } from "../../lab";

const decryptAll = `cd /var/lib/waagent
shopt -s nullglob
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
