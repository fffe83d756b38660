import { Command } from "commander";
import fs from "node:fs";
import path from "node:path";
import { findCompanion, howToInstall } from "../companions";
import type { NamedStack } from "../pulumi";
import { writeOutput } from "../output";
import { announceStack, findStack, type StackOptions, withStackOptions } from "../stack";
import { describeChanges } from "./changes";
import { readRules, toFindings } from "./findings";
import { toMarkdown } from "./markdown";
import { type PolicyOptions, runPreview } from "./preview";
import { findProject, type Project } from "./project";
import type { Report } from "./report";
import { toSarif } from "./sarif";
import { withThrowaway } from "./throwaway";

interface Options extends StackOptions, Partial<PolicyOptions> {
  throwaway?: boolean;
  markdown?: string;
  sarif?: string;
}

export function reportCommand(): Command {
  return withStackOptions(new Command("report"))
    .description("preview a stack under the policy pack, and say what `up` would do")
    .option("--throwaway", "check the stack's config on an empty local stack, with no credentials or secrets")
    .option("--policy-pack <dir>", "the pack's folder (default: the package bulkhead-policy)")
    .option("--policy-pack-config <file>", "the pack's levels and exemptions")
    .option("--markdown <file>", "also write the report here")
    .option("--sarif <file>", "write the findings here, as SARIF")
    .action(report);
}

async function report(options: Options): Promise<void> {
  const project = findProject(options.cwd ?? ".");
  await withStack(options, project, (stack) => reportOn(stack, project, options));
}

async function withStack(
  options: Options,
  project: Project | undefined,
  work: (stack: NamedStack) => Promise<void>,
): Promise<void> {
  if (!options.throwaway) return work(await findStack(options));
  if (options.stack === undefined) throw new Error("--throwaway needs --stack, to know whose config to take.");
  if (project === undefined) throw new Error("There is no Pulumi.yaml here. Name the project's folder with --cwd.");
  announceStack(options.stack, `a throwaway copy of its config in ${project.folder}`);
  return withThrowaway(project, options.stack, work);
}

function findPack(named: string | undefined, project: Project | undefined): string {
  const pack = named ?? findCompanion("policy", project?.folder);
  if (pack === undefined) throw new Error(`${howToInstall("policy")} Or name a pack's folder with --policy-pack.`);
  if (fs.existsSync(path.join(pack, "PulumiPolicy.yaml"))) return pack;
  throw new Error(`There is no policy pack in ${pack}. Name its folder with --policy-pack.`);
}

async function reportOn(stack: NamedStack, project: Project | undefined, options: Options): Promise<void> {
  const policyPack = findPack(options.policyPack, project);
  const { succeeded, steps, violations, errors, warnings } = await runPreview(stack, { ...options, policyPack });
  const result: Report = {
    stack: stack.name,
    throwaway: options.throwaway ?? false,
    passed: succeeded && !violations.some(({ mandatory }) => mandatory),
    errors,
    warnings,
    changes: describeChanges(steps),
    findings: toFindings(violations, violations.length > 0 ? readRules(policyPack) : []),
  };

  const markdown = toMarkdown(result);
  process.stdout.write(markdown);
  writeOutput(options.markdown, markdown);
  writeOutput(options.sarif, `${JSON.stringify(toSarif(result, sourceFile(project, stack.name)), null, 2)}\n`);
  if (!result.passed) process.exitCode = 1;
}

/** The file in the repository that is nearest to being the cause of a finding. */
function sourceFile(project: Project | undefined, stack: string): string {
  const file = project && [project.configFile(stack), project.file].find((candidate) => fs.existsSync(candidate));
  return path.relative(".", file ?? "Pulumi.yaml");
}
