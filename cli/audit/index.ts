import path from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { redact } from "../../components/plan/redact";
import { maxNodes } from "../../components/plan/fields";
import { proxyUrl, wholeNumber } from "../options";
import { writeOutput } from "../output";
import { harmless } from "../terminal";
import { exitCodes } from "../verify";
import { audit, type AuditOptions } from "./audit";
import { checks } from "./judge";
import { toSarif } from "./sarif";
import { formatAudit } from "./table";

/** Apart from 1, so that CI can tell a cluster that failed from an audit that never ran. */
const NO_REPORT = 3;

const ids = checks.map(({ id }) => id);
const hostChecks = checks.filter(({ needsHosts }) => needsHosts).map(({ id }) => id);

function checkIds(typed: string, earlier: string[]): string[] {
  const words = typed
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const named = words.flatMap((word) => (word === "hosts" ? hostChecks : word));
  const stranger = named.find((id) => !ids.includes(id));
  if (stranger)
    throw new InvalidArgumentError(`There is no check ${stranger}. Give hosts, or any of: ${ids.join(", ")}.`);
  return [...new Set([...earlier, ...named])];
}

async function run(options: AuditOptions & { json?: true; sarif?: string }): Promise<void> {
  const report = await audit({ ...options, proxyUrl: options.proxyUrl && proxyUrl(options.proxyUrl) });
  if (options.sarif !== undefined) {
    const source = path.relative(".", options.inventory ?? options.kubeconfig);
    const file = source.startsWith("..") ? path.basename(source) : source;
    writeOutput(options.sarif, `${JSON.stringify(toSarif(report, file), null, 2)}\n`);
  }
  console.log(options.json ? JSON.stringify(report, null, 2) : formatAudit(report));
  process.exitCode = exitCodes[report.verdict];
}

export function auditCommand(): Command {
  return new Command("audit")
    .description("judge the five guarantees and the blast radius of any cluster, and change nothing")
    .requiredOption("--kubeconfig <file>", "the cluster, and a credential that may read it")
    .option("--context <name>", "the kubeconfig's context (default: its current one)")
    .option("--inventory <file>", "read these hosts over SSH too")
    .option("--json", "print the report as JSON")
    .option("--sarif <file>", "also write the findings here, as SARIF")
    .option("--strict", "count a warning as a failure", false)
    .option("--accept <checks>", "report these checks, and leave them out of the exit code", checkIds, [])
    .option("--allow-unchecked <checks>", "these may go unchecked; `hosts` names all that need SSH", checkIds, [])
    .option("--proxy-url <url>", "reach the API through a proxy (default: the kubeconfig's)")
    .option("--timeout <seconds>", "give up on a request after this long", wholeNumber(1, 86_400), 60)
    .option("--host-timeout <seconds>", "give up on a host after this long", wholeNumber(1, 86_400), 600)
    .option("--parallel <hosts>", "read this many hosts at once", wholeNumber(1, maxNodes), 10)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : NO_REPORT))
    .action((options) =>
      run(options).catch((error: Error) => {
        // A plugin that waits for a sign-in would keep the process.
        process.stderr.write(`bulkhead: ${harmless(redact(error.message))}\n`, () => process.exit(NO_REPORT));
      }),
    );
}
