import { Command } from "commander";
import { maxNodes } from "../../components/plan/fields";
import { proxyUrl, wholeNumber } from "../options";
import { type ClusterOutputs, findStack, readCluster, type StackOptions, withStackOptions } from "../stack";
import { gather, type GatherOptions } from "./gather";
import { judge, type Report } from "./judge";
import { formatReport } from "./table";

export type { CheckResult, Report } from "./judge";
export { formatReport };

// Where nodes share processors, as in the lab, more at once would starve the API server that they question.
const defaults = { warnDays: 30, timeout: 600, parallel: 10, wait: 60 };

export const exitCodes: Record<Report["verdict"], number> = { pass: 0, fail: 1, incomplete: 2 };

export async function verify(cluster: ClusterOutputs, options: Partial<GatherOptions> = {}): Promise<Report> {
  return judge(await gather(cluster, { ...defaults, ...options }));
}

export function verifyCommand(): Command {
  return withStackOptions(new Command("verify"))
    .description(
      "try the five guarantees and the pod network on the live cluster, and look for drift and expiring certificates",
    )
    .option("--json", "print the report as JSON")
    .option(
      "--proxy-url <url>",
      "reach the API from this machine through a proxy (default: the kubeconfig's)",
      proxyUrl,
    )
    .option("--warn-days <days>", "warn of certificates that end sooner", wholeNumber(0, 36_500), defaults.warnDays)
    .option("--timeout <seconds>", "give up on a node after this long", wholeNumber(1, 86_400), defaults.timeout)
    .option("--wait <seconds>", "give CoreDNS and kube-proxy this long to start", wholeNumber(0, 600), defaults.wait)
    .option("--parallel <nodes>", "probe this many nodes at once", wholeNumber(1, maxNodes), defaults.parallel)
    .action(async (options: StackOptions & GatherOptions & { json?: boolean }) => {
      const report = await verify(await readCluster(await findStack(options)), options);
      console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
      process.exitCode = exitCodes[report.verdict];
    });
}
