import type { Finding } from "./findings";
import type { Report } from "./report";
import { code, codeBlock, markdown, prose } from "./text";

/** GitHub takes 65,536 characters in a comment, and there are seven lists. */
const listLimit = 9_000;

export function toMarkdown(report: Report): string {
  const { stack, throwaway, errors, warnings, changes, findings } = report;
  const bullets = (lines: string[]): string[] => lines.map((line) => `- ${line}`);
  const blocks = [
    stack === undefined ? "## Preview" : markdown`## Preview of ${stack}`,
    !throwaway && list(bullets(changes.consequences)),
    `${verdict(report)} ${scope(report)}`.trim(),
    section("Errors", errors.map(codeBlock)),
    !throwaway && section("Destructive changes", bullets(changes.destructive)),
    !throwaway && section("Settings", bullets(changes.settings)),
    !throwaway &&
      section(
        changes.destructive.length + changes.settings.length > 0 ? "Other changes" : "Changes",
        bullets(changes.other),
      ),
    section("Warnings", bullets(warnings.map(prose))),
    section("Policy findings", bullets(findings.map(findingLine))),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function verdict({ passed, errors, findings }: Report): string {
  const mandatory = findings.filter((finding) => finding.mandatory).length;
  if (errors.length > 0) return "**The preview failed**, so this report is incomplete.";
  if (!passed) return `**Blocked** by ${mandatory} mandatory ${mandatory === 1 ? "finding" : "findings"}.`;
  return findings.length > 0 ? "**Passed**, with no mandatory finding." : "**Passed**, with no finding.";
}

function scope({ throwaway, passed, changes }: Report): string {
  if (throwaway) return "This ran on a throwaway stack with no state, so it checks policy and lists no changes.";
  if (changes.destructive.length > 0) return "**Some changes are destructive.**";
  if (!passed) return "";
  if (changes.consequences.length > 0) return "";
  const changed = changes.other.length + changes.settings.length > 0;
  return changed ? "Nothing is removed, drained or restarted." : "Nothing changes.";
}

function findingLine({ rule, mandatory, exemption, facts, message }: Finding): string {
  const level = mandatory ? "**Mandatory**" : exemption ? "Exempt" : "Advisory";
  return `${level} ${code(rule)}${facts ? ` (${prose(facts.severity)})` : ""}: ${prose(message)}`;
}

const section = (title: string, items: string[]): string | false =>
  items.length > 0 && `### ${title}\n\n${list(items)}`;

function list(items: string[]): string | undefined {
  if (items.length === 0) return undefined;
  let size = 0;
  const shown = items.filter((item) => (size += item.length + 1) <= listLimit);
  const more = shown.length < items.length ? `\n\n${items.length - shown.length} more are not shown.` : "";
  return `${shown.join("\n")}${more}`;
}
