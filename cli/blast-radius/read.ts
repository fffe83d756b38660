import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { pipeline } from "node:stream";
import { createGunzip, gzipSync } from "node:zlib";
import YAML from "yaml";
import { z } from "zod";
import { readScript } from "../../components/hosts/scripts";
import type { Remote } from "../remote";
import { outputOf } from "../remote/control-plane";
import { cliScript } from "../remote/scripts";
import { withScratchFolder } from "../scratch";
import type { Reviewer } from "./analyse";
import { type ApiObject, type ClusterObjects, type PodSecurityDefaults, qualified } from "./objects";

/** A character answers each, and a transport may keep only 4 KiB. Their questions must fit in one variable. */
const REVIEWS_IN_A_RUN = 1000;

const lists = [
  ...["nodes", "namespaces", "pods", "serviceaccounts", "secrets", "persistentvolumes", "configmaps"],
  ...["daemonsets", "deployments", "statefulsets", "cronjobs"],
  ...["roles", "clusterroles", "rolebindings", "clusterrolebindings"],
];

const podSecuritySchema = z.object({
  name: z.literal("PodSecurity"),
  configuration: z.object({
    defaults: z.object({ enforce: z.string().optional() }).optional(),
    exemptions: z.object({ namespaces: z.array(z.string()).optional() }).optional(),
  }),
});

const asAdmin = (name: string): string =>
  [
    readScript("lib/api.sh"),
    cliScript("scripts/member.sh", "blast-radius/scripts/admin.sh", `blast-radius/scripts/${name}.sh`),
  ].join("\n");

function podSecurityIn(admissionConfig: string): PodSecurityDefaults | undefined {
  const config = z.object({ plugins: z.array(z.unknown()) }).safeParse(YAML.parseDocument(admissionConfig).toJS());
  const found = config.data?.plugins.map((plugin) => podSecuritySchema.safeParse(plugin).data).find(Boolean);
  if (!found) return undefined;
  const { defaults, exemptions } = found.configuration;
  return { enforce: defaults?.enforce || "privileged", exemptNamespaces: exemptions?.namespaces ?? [] };
}

/** Reads what collect.sh wrote. A list that is missing must not pass for an empty one. */
export async function parseObjects(lines: AsyncIterable<string> | Iterable<string>): Promise<ClusterObjects> {
  const read = new Map<string, Map<string, ApiObject>>();
  let podSecurity: PodSecurityDefaults | undefined;
  for await (const line of lines) {
    const page = JSON.parse(line) as { list: string; items: ApiObject[] } | { admission: string };
    if ("admission" in page) {
      podSecurity = podSecurityIn(page.admission);
      continue;
    }
    const items = read.get(page.list) ?? new Map<string, ApiObject>();
    for (const item of page.items) items.set(qualified(item), item);
    read.set(page.list, items);
  }
  const missing = lists.filter((list) => !read.has(list));
  if (missing.length > 0) throw new Error(`the cluster's objects arrived without ${missing.join(", ")}`);
  const entries = lists.map((list) => [list, [...read.get(list)!.values()]]);
  return { ...Object.fromEntries(entries), podSecurity } as ClusterObjects;
}

async function* linesOf(gzipFile: string): AsyncGenerator<string> {
  // An error destroys the last stream, and so reaches whoever reads the lines.
  const input = pipeline(fs.createReadStream(gzipFile), createGunzip(), () => undefined);
  yield* readline.createInterface({ input });
}

/** Reads the cluster through a control plane. The objects come as a file, since a run's output may be cut short. */
export function readObjects(remote: Remote, clusterId: string): Promise<ClusterObjects> {
  const FILE = `/run/bulkhead-objects-${randomUUID()}`;
  return withScratchFolder(os.tmpdir(), async (folder) => {
    const local = path.join(folder, "objects.gz");
    await outputOf(remote, asAdmin("collect"), { CLUSTER_ID: clusterId, FILE });
    try {
      await remote.download(FILE, local);
    } finally {
      // A later run removes what this one cannot.
      await remote.run('rm -f -- "$FILE"', { FILE }).catch(() => undefined);
    }
    return parseObjects(linesOf(local));
  });
}

/** Asks the API server of a control plane. */
export const reviewerOn =
  (remote: Remote, clusterId: string): Reviewer =>
  async (reviews) => {
    let answers = "";
    for (let start = 0; start < reviews.length; start += REVIEWS_IN_A_RUN) {
      const batch = reviews.slice(start, start + REVIEWS_IN_A_RUN);
      const REVIEWS = gzipSync(JSON.stringify(batch)).toString("base64");
      const printed = await outputOf(remote, asAdmin("review"), { CLUSTER_ID: clusterId, REVIEWS });
      const last = printed.split("\n").at(-1)!;
      if (!/^[01]+$/.test(last) || last.length !== batch.length) throw new Error("some access reviews had no answer");
      answers += last;
    }
    return [...answers].map((answer) => answer === "1");
  };
