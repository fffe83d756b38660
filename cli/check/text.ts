import { counted } from "../verify/check";
import type { HostFinding, HostResult, SurveyReport } from "./survey";

const labels: Record<HostFinding["kind"], string> = { obstacle: "OBSTACLE", warning: "warning " };

const ofKind = (findings: HostFinding[], wanted: HostFinding["kind"]): HostFinding[] =>
  findings.filter(({ kind }) => kind === wanted);

function hostLines(title: string, { findings, notSurveyed }: HostResult): string[] {
  const lines = [
    ...(notSurveyed === undefined ? [] : [`  NOT SURVEYED  ${notSurveyed}`]),
    ...[...ofKind(findings, "obstacle"), ...ofKind(findings, "warning")].map(
      ({ kind, name, detail }) => `  ${labels[kind]}  ${name}: ${detail}`,
    ),
  ];
  // A host chooses its own file names, and must not get to write to this terminal.
  return lines.length > 0 ? [title, ...lines.map((line) => line.replace(/\p{Cc}/gu, "?"))] : [`${title}: clean`];
}

function summary({ verdict, hosts }: SurveyReport): string {
  const findings = hosts.flatMap((host) => host.findings);
  const surveyed = hosts.filter(({ notSurveyed }) => notSurveyed === undefined).length;
  const outcome = { pass: "Ready", fail: "NOT READY", incomplete: "NOT CHECKED" }[verdict];
  const [obstacles, warnings] = (["obstacle", "warning"] as const).map((kind) =>
    counted(ofKind(findings, kind).length, kind),
  );
  return `${outcome}: ${surveyed} of ${counted(hosts.length, "host")} surveyed, ${obstacles}, ${warnings}.`;
}

export function formatSurvey(report: SurveyReport): string {
  const severalClusters = new Set(report.hosts.map(({ cluster }) => cluster)).size > 1;
  const title = ({ cluster, node }: HostResult): string => (severalClusters ? `${cluster}/${node}` : node);
  return [...report.hosts.flatMap((host) => hostLines(title(host), host)), summary(report)].join("\n");
}
