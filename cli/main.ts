#!/usr/bin/env node
import { Command } from "commander";
import { backupCommand } from "./backup";
import { blastRadiusCommand } from "./blast-radius";
import { breakGlassCommand } from "./break-glass";
import { checkCommand } from "./check";
import { labCommand } from "./lab";
import { kubeconfigCommand } from "./person";
import { reportCommand } from "./report";
import { restoreCommand } from "./restore";
import { verifyCommand } from "./verify";

const program = new Command("bulkhead").description("check, back up and try out clusters that Bulkhead builds");
const commands = [
  checkCommand,
  verifyCommand,
  blastRadiusCommand,
  reportCommand,
  backupCommand,
  restoreCommand,
  kubeconfigCommand,
  breakGlassCommand,
  labCommand,
];
for (const command of commands) program.addCommand(command());

program.parseAsync().catch((error: Error) => {
  console.error(`bulkhead: ${error.message}`);
  process.exitCode = 1;
});
