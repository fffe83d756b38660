import { Command } from "commander";
import { maxNodes } from "../../components/plan/fields";
import { wholeNumber } from "../options";
import { projectRemotes } from "../remote";
import { findStack, type StackOptions, withStackOptions } from "../stack";
import { exitCodes } from "../verify";
import { survey, type SurveyOptions } from "./survey";
import { findTargets } from "./targets";
import { formatSurvey } from "./text";

export function checkCommand(): Command {
  return withStackOptions(new Command("check"))
    .description("survey the hosts for all that would stop `pulumi up`, and change nothing")
    .option("--json", "print the report as JSON")
    .option("--timeout <seconds>", "give up on a host after this long", wholeNumber(1, 86_400), 600)
    .option("--parallel <hosts>", "survey this many hosts at once", wholeNumber(1, maxNodes), 10)
    .action(async (options: StackOptions & SurveyOptions & { json?: boolean }) => {
      const targets = await findTargets(await findStack(options));
      const report = await survey(targets, options, projectRemotes(options.cwd));
      console.log(options.json ? JSON.stringify(report, null, 2) : formatSurvey(report));
      process.exitCode = exitCodes[report.verdict];
    });
}
