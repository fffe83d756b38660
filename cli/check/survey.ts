import pLimit from "p-limit";
import { surveyScript } from "../../components/hosts/bundle";
import { failureReason, projectRemotes, type RemoteFactory, type RunResult, withRemote } from "../remote";
import { withDeadline } from "../verify/deadline";
import type { Target } from "./targets";

export interface SurveyOptions {
  parallel: number;
  /** Seconds that one host may take. */
  timeout: number;
}

export interface HostFinding {
  kind: "obstacle" | "warning";
  /** As `ignorePreflightErrors` takes it. */
  name: string;
  detail: string;
}

export interface HostResult {
  cluster: string;
  node: string;
  findings: HostFinding[];
  /** Why the survey did not run, or not to its end. */
  notSurveyed?: string;
}

export interface SurveyReport {
  /** "incomplete" when no obstacle was found but some host was not surveyed. */
  verdict: "pass" | "fail" | "incomplete";
  hosts: HostResult[];
}

type Outcome = Pick<HostResult, "findings" | "notSurveyed">;

/** A clean host prints nothing, and a transport may drop the start of a long output. This line tells the two apart. */
const FIRST_LINE = "begin";

const NOT_KNOWN = "it is not created yet, or its address, login or settings come from something that is not";

function readOutcome(result: RunResult): Outcome {
  const lines = result.stdout.split(/\r?\n/);
  const findings = lines.flatMap((line): HostFinding[] => {
    const [kind, name = "", ...detail] = line.split("\t");
    return kind === "obstacle" || kind === "warning" ? [{ kind, name, detail: detail.join(" ") }] : [];
  });
  if (result.exitCode !== 0) return { findings, notSurveyed: `the survey failed: ${failureReason(result)}` };
  if (lines.includes(FIRST_LINE)) return { findings };
  return { findings, notSurveyed: "the start of its output was lost. Mend what is listed, then check again" };
}

/** Surveys several hosts at once. No host's trouble stops the others. */
export async function survey(
  targets: Target[],
  { parallel, timeout }: SurveyOptions,
  open: RemoteFactory = projectRemotes(),
): Promise<SurveyReport> {
  const script = `echo ${FIRST_LINE}\n${surveyScript()}`;

  async function surveyHost({ known }: Target): Promise<Outcome> {
    if (!known) return { findings: [], notSurveyed: NOT_KNOWN };
    return withRemote(known.access, (remote) => withDeadline(remote.run(script, known.settings), timeout), open).then(
      readOutcome,
      (error: Error) => ({ findings: [], notSurveyed: error.message }),
    );
  }

  const limit = pLimit(parallel);
  const hosts = await Promise.all(
    targets.map(async (target) => ({
      cluster: target.cluster,
      node: target.node,
      ...(await limit(surveyHost, target)),
    })),
  );
  const blocked = hosts.some(({ findings }) => findings.some(({ kind }) => kind === "obstacle"));
  const incomplete = hosts.some(({ notSurveyed }) => notSurveyed !== undefined);
  return { verdict: blocked ? "fail" : incomplete ? "incomplete" : "pass", hosts };
}
