// Looks for joining credentials where a step could have left them, which is far quicker than searching a whole host.
import { privateKeys, spellingsOf } from "../inspect";
import type { Walk } from "./walk";

/** Every payload is gzip in base64, and starts like this. */
const payloadStart = "H4sIAAAAAAACA";

/** Reads the state only if it has a key that is new. A key goes from there with its node, so the walk keeps them. */
export async function learnEnrolmentKeys({ cluster, nodes, enrolmentKeys }: Walk) {
  const resources = nodes
    .map(cluster.node)
    .map(({ name, incarnation = 1 }) => `cluster-${name}${incarnation > 1 ? `@${incarnation}` : ""}-enrolment`);
  const missing = () => resources.filter((resource) => !enrolmentKeys[resource]);
  if (missing().length === 0) return [];
  const keys = await privateKeys(cluster);
  for (const resource of missing()) if (keys[resource]) enrolmentKeys[resource] = keys[resource];
  return missing();
}

/** As "host:file", over every host that is on. */
export async function filesWithCredentials({ cluster, running, enrolmentKeys }: Walk) {
  const texts = [payloadStart, ...Object.values(enrolmentKeys).flatMap(spellingsOf)].join("\n");
  const search = "grep -rlsF -f - --exclude-dir={rootfs,journal} /etc /run /tmp /root /var/lib/kubelet; true";
  const found = [...running].map(async (host) => {
    const files = (await cluster.on(host, search, texts)).split("\n").filter(Boolean);
    return files.map((file) => `${host}:${file}`);
  });
  return (await Promise.all(found)).flat();
}
