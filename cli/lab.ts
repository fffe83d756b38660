import { createRequire } from "node:module";
import path from "node:path";
import { Command } from "commander";
import { findCompanion, howToInstall } from "./companions";
import type { NamedStack } from "./pulumi";

/** What the optional package `bulkhead-lab` offers to this command. */
export interface Lab {
  labCommand(): Command;
  hasStack(name: string): boolean;
  openStack(name: string): Promise<NamedStack>;
  /** Laid over the environment, it makes `pulumi` the lab's, with the lab's plugins and backend. */
  pulumiEnv(): Promise<NodeJS.ProcessEnv>;
  /** Deletes what the lab's backend holds of a stack. */
  forgetStack(project: string, name: string): void;
}

export function findLab(project?: string): Lab | undefined {
  const folder = findCompanion("lab", project);
  return folder === undefined
    ? undefined
    : (createRequire(path.join(folder, "package.json"))("bulkhead-lab/cli") as Lab);
}

export function labCommand(): Command {
  return findLab()?.labCommand() ?? absentLabCommand();
}

function absentLabCommand(): Command {
  return new Command("lab")
    .description("manage Debian hosts on this machine (needs the package bulkhead-lab)")
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(() => {
      throw new Error(howToInstall("lab"));
    });
}
