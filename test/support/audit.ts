import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import type { AuditReport } from "../../cli/audit/report";
import { packageRoot } from "../../components/package-files";
import { labLogin, loginKeyFile } from "../../lab";

/** The ClusterRole as the docs give it, so that they cannot drift from what works. */
export function documentedRole() {
  const page = fs.readFileSync(path.join(packageRoot, "docs/audit.md"), "utf8");
  return YAML.parse(/```yaml\n(apiVersion: rbac[^`]*)```/.exec(page)[1]);
}

export const runAudit = (...args: string[]) =>
  execa("node", [path.join(packageRoot, "dist/cli/main.js"), "audit", ...args], { all: true, reject: false });

/** Runs `bulkhead audit --json`, and gives the ids of the checks that have each status. */
export async function auditOf(...args: string[]) {
  const { exitCode, stdout, stderr, all } = await runAudit("--json", ...args);
  if (!stdout) throw new Error(stderr);
  const report: AuditReport = JSON.parse(stdout);
  const having = (status: string) => report.checks.filter((check) => check.status === status).map(({ id }) => id);
  const findings = report.checks.flatMap((check) => check.findings);
  const said = findings.map(({ node = "", evidence }) => `${node}: ${evidence}`).join("\n");
  return { exitCode, failed: having("fail"), warned: having("warn"), notRun: having("unknown"), said, report, all };
}

export function writeLabInventory(file: string, hosts: { name; address; hostKey }[], authorizedKeys: object) {
  const nodes = hosts.map(({ name, address, hostKey }) => ({ name, address, hostKey }));
  const ssh = { user: labLogin().user, privateKeyFile: loginKeyFile };
  fs.writeFileSync(file, YAML.stringify({ ssh, authorizedKeys, nodes }));
  return file;
}
