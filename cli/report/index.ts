import { Command } from "commander";
import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { findStack, type StackOptions, withStackOptions } from "../stack";
import { describeChanges } from "./changes";
import { readRules, toFindings } from "./findings";
import { toMarkdown } from "./markdown";
import { type PolicyOptions, type Preview, runPreview } from "./preview";
import { findProject, type Project } from "./project";
import type { Report } from "./report";
import { toSarif } from "./sarif";
import { withThrowaway } from "./throwaway";

interface Options extends StackOptions, PolicyOptions {
  throwaway?: boolean;
  markdown?: string;
  sarif?: string;
}

export function reportCommand(): Command {
  return withStackOptions(new Command("report"))
    .description("preview a stack under the policy pack, and say what `up` would do")
    .option("--throwaway", "check the stack's config on an empty local stack, with no credentials or secrets")
    .option("--policy-pack <dir>", "the pack's folder", path.join(packageRoot, "policy"))
    .option("--policy-pack-config <file>", "the pack's levels and exemptions")
    .option("--markdown <file>", "also write the report here")
    .option("--sarif <file>", "write the findings here, as SARIF")
    .action(report);
}

async function report(options: Options): Promise<void> {
  if (!fs.existsSync(path.join(options.policyPack, "PulumiPolicy.yaml"))) {
    throw new Error(`There is no policy pack in ${options.policyPack}. Name its folder with --policy-pack.`);
  }
  const project = findProject(options.cwd ?? ".");
  const { succeeded, steps, violations, errors } = await preview(options, project);
  const result: Report = {
    stack: options.stack,
    throwaway: options.throwaway ?? false,
    passed: succeeded && !violations.some(({ mandatory }) => mandatory),
    errors,
    changes: describeChanges(steps),
    findings: toFindings(violations, violations.length > 0 ? readRules(options.policyPack) : []),
  };

  const markdown = toMarkdown(result);
  process.stdout.write(markdown);
  write(options.markdown, markdown);
  write(options.sarif, `${JSON.stringify(toSarif(result, sourceFile(project, options.stack)), null, 2)}\n`);
  if (!result.passed) process.exitCode = 1;
}

async function preview(options: Options, project: Project | undefined): Promise<Preview> {
  if (!options.throwaway) return runPreview(await findStack(options), options);
  if (options.stack === undefined) throw new Error("--throwaway needs --stack, to know whose config to take.");
  if (project === undefined) throw new Error("There is no Pulumi.yaml here. Name the project's folder with --cwd.");
  return withThrowaway(project, options.stack, (stack) => runPreview(stack, options));
}

/** The file in the repository that is nearest to being the cause of a finding. */
function sourceFile(project: Project | undefined, stack = ""): string {
  const file = project && [project.configFile(stack), project.file].find((candidate) => fs.existsSync(candidate));
  return path.relative(".", file ?? "Pulumi.yaml");
}

function write(file: string | undefined, text: string): void {
  if (file === undefined) return;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}
