import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { listPaths } from "../cli/audit/lists";
import type { AuditReport } from "../cli/audit/report";
import { withScratchFolder } from "../cli/scratch";
import { packageRoot } from "../components/package-files";
import { type ApiServer, startApiServer } from "./api-server";
import { median, ratio, spread, spreadDoubts } from "./compare";
import { fillCluster, grant, NODES, rule } from "./large-cluster";
import { repeat, seconds } from "./measure";
import type { Figures } from "./trials";

const RUNS = 3;

/** The Nodes have no kubelets, so the auditor gets no right to call one. */
async function auditorOf(api: ApiServer): Promise<string> {
  const rules = [
    rule("list", "*", "*"),
    rule("get", "configmaps"),
    rule("create", "subjectaccessreviews", "authorization.k8s.io"),
  ];
  await grant(api, "auditor", { kind: "User", name: "auditor" }, rules);
  return api.kubeconfig({}, { as: "auditor" });
}

async function compareOn(api: ApiServer, kubeconfig: string): Promise<Figures> {
  const cli = path.join(packageRoot, "dist/cli/main.js");
  const kubectl = (line: string): Promise<unknown> => api.kubectl(line, { reject: true, stdout: "ignore" });
  const lists = Object.entries(listPaths);
  let printed = { stdout: "", stderr: "" };
  const auditOnce = async (): Promise<unknown> =>
    (printed = await execa("node", [cli, "audit", "--json", "--kubeconfig", kubeconfig], { reject: false }));

  const runs = await repeat(RUNS, async () => ({
    listing: await seconds(() => kubectl(`get ${lists.map(([name]) => name).join(",")} -A -o json`)),
    raw: await seconds(() => Promise.all(lists.map(([name, folder]) => kubectl(`get --raw ${folder}/${name}`)))),
    audit: await seconds(auditOnce),
  }));
  // A quick audit that saw nothing would be no result.
  const radius = printed.stdout ? (JSON.parse(printed.stdout) as AuditReport).blastRadius : null;
  if (radius?.nodes.length !== NODES) throw new Error(`The audit did not cover the cluster. ${printed.stderr}`);
  const paths = radius.nodes.flatMap((node) => node.paths);
  const [audits, listings] = [runs.map((run) => run.audit), runs.map((run) => run.listing)];
  return {
    audit: {
      value: ratio(median(audits), median(listings)),
      auditSeconds: median(audits),
      listingSeconds: median(listings),
      rawSeconds: median(runs.map((run) => run.raw)),
      paths: paths.length,
      confirmedPathsToCluster: paths.filter(({ leadsTo, confirmed }) => leadsTo === "cluster" && confirmed).length,
      reviews: radius.reviews.allowed + radius.reviews.refused,
      auditSpread: spread(audits),
      listingSpread: spread(listings),
      doubts: [...spreadDoubts("The audit", audits), ...spreadDoubts("The listing", listings)],
    },
  };
}

/** `bulkhead audit` against kubectl listing the same objects, on a real API server with no hosts behind it. */
export async function audit(): Promise<Figures> {
  const api = await startApiServer({ "authorization-mode": "Node,RBAC", "allow-privileged": "true" });
  return withScratchFolder(os.tmpdir(), async (folder) => {
    await fillCluster(api);
    const kubeconfig = path.join(folder, "kubeconfig");
    fs.writeFileSync(kubeconfig, await auditorOf(api), { mode: 0o600 });
    return compareOn(api, kubeconfig);
  }).finally(api.stop);
}
