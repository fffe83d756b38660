import { lineDigest, parseSurvey, type Survey } from "../../../components/ssh-keys/scripts";
import { type Check, counted, fail, type Finding, given, onNodes, pass, REPAIR, unused, warn } from "../check";
import type { Evidence } from "../evidence";
import { type Facts, NotObserved } from "../facts";

export function surveyOf(facts: Facts, account: string): Survey {
  const [, exitCode, ...lines] = facts.all("survey").find(([name]) => name === account) ?? [];
  if (exitCode !== "0") throw new NotObserved(`${account} could not be surveyed: ${lines.at(-1) || "no result"}`);
  // A field cannot hold the tab that follows a line's first word.
  return parseSurvey(lines.map((line) => line.replace(" ", "\t")).join("\n"));
}

function onAccounts(
  evidence: Evidence,
  judge: (survey: Survey, account: string, lines: string[]) => Finding | Finding[],
): Finding[] {
  const findings = onNodes(
    evidence,
    (facts, { authorizedKeys }) =>
      Object.entries(authorizedKeys).flatMap(([account, lines]) =>
        given(facts, () => judge(surveyOf(facts, account), account, lines)),
      ),
    ({ authorizedKeys }) => Object.keys(authorizedKeys).length > 0,
  );
  return findings.length > 0 ? findings : [unused("the stack manages no account")];
}

/** How an account's keys differ from the lines that `source` declares, if they do. */
export function keyFaults({ keyDigests, files }: Survey, lines: string[], source: string): string | undefined {
  const [declared, present] = [new Set(lines.map(lineDigest)), new Set(keyDigests)];
  const extra = [...present].filter((digest) => !declared.has(digest)).length;
  const missing = [...declared].filter((digest) => !present.has(digest)).length;
  const faults = [
    ...(extra > 0 ? [`has ${counted(extra, "key")} that ${source} does not declare`] : []),
    ...(missing > 0 ? [`lacks ${counted(missing, "declared key")}`] : []),
  ];
  return faults.length > 0 ? `${faults.join(" and ")}, in ${files.join(" or ")}` : undefined;
}

function exactKeys(survey: Survey, account: string, lines: string[]): Finding {
  if (!survey.accountExists) return lines.length === 0 ? pass() : fail(`there is no account ${account}`);
  const faults = keyFaults(survey, lines, "the stack");
  return faults ? fail(`${account} ${faults}. Run ${REPAIR}`) : pass();
}

export const sshKeyChecks: Check[] = [
  {
    id: "authorized-keys",
    guarantee: 4,
    title: "Managed accounts hold exactly their keys",
    judge: (evidence) => onAccounts(evidence, exactKeys),
  },
  {
    id: "other-logins",
    guarantee: 4,
    title: "Managed accounts have no other way in",
    judge: (evidence) =>
      onAccounts(evidence, ({ accountExists, passwordSettings, otherWays }, account) => [
        accountExists && passwordSettings.length > 0
          ? fail(`${passwordSettings.join(" and ")} would let ${account} in by password. Run ${REPAIR}`)
          : pass(),
        ...otherWays.map((way) => warn(`${account} can also be entered through ${way}`)),
      ]),
  },
];
