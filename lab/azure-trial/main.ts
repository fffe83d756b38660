// `npm run test:azure`: builds the Azure example, tries it, and destroys it whatever happens.
import { Command } from "commander";
import ipaddr from "ipaddr.js";
import { createInterface } from "node:readline/promises";
import { costNotice } from "./cost";
import { type Place, realAzure, standIn } from "./places";
import { TrialStack } from "./stack";
import { tryBalancerAndDisk } from "./workload";

interface Options {
  from?: string;
  location?: string;
  size?: string;
  standIn?: boolean;
  destroy?: boolean;
  yes?: boolean;
}

async function confirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) throw new Error("There is no terminal to ask. Pass --yes to accept the cost.");
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  return /^y(es)?$/i.test((await terminal.question("Go on? [y/N] ").finally(() => terminal.close())).trim());
}

function placeOf(options: Options): Promise<Place> {
  if (options.standIn) return standIn();
  const from = options.from?.trim() ?? "";
  if (options.destroy || ipaddr.IPv4.isValidFourPartDecimal(from)) return realAzure(from);
  if (from) throw new Error(`--from takes an IPv4 address, and ${JSON.stringify(from)} is none.`);
  throw new Error("Give this machine's public IPv4 address with --from. Only it may reach the API and the Service.");
}

async function trial(options: Options): Promise<void> {
  const place = await placeOf(options);
  if (options.standIn) console.log("This runs in the lab, and costs nothing. On Azure it would say:\n");
  if (!options.destroy) console.log(`${costNotice}\n`);
  if (!options.destroy && !options.standIn && !options.yes && !(await confirmed())) return;

  // Pulumi gets a Ctrl-C too, and stops. This process stays, to destroy what was made.
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(signal, () => interruption.abort(new Error("Interrupted.", { cause: signal })));
  const stack = await TrialStack.open(place, interruption.signal);
  const stages: Record<string, () => Promise<unknown>> = {
    "Build the example": () => stack.build(options),
    "Verify it": () => stack.bulkhead("verify", "--wait", "180"),
    "Refresh it, and expect a preview with no change": () => stack.expectNoChange(),
    "Try a load balancer and a disk": () => tryBalancerAndDisk(stack, place, interruption.signal),
  };
  const passed: string[] = [];
  try {
    for (const [title, stage] of options.destroy ? [] : Object.entries(stages)) {
      interruption.signal.throwIfAborted();
      console.log(`\n== ${title}`);
      await stage();
      passed.push(title);
    }
  } catch (error) {
    console.error(`\nFAILED: ${(error as Error).message}`);
    process.exitCode = 1;
  }
  console.log("\n== Destroy it");
  await stack.destroy();
  for (const title of passed) console.log(`ok: ${title}`);
  const verdict = options.destroy ? "" : `The trial ${process.exitCode ? "failed" : "passed"} on ${place.name}. `;
  console.log(`\n${verdict}Its resource group is deleted.`);
}

new Command("npm run test:azure --")
  .description("Builds the Azure example, verifies it, tries a load balancer and a disk, and destroys it.")
  .option("--from <address>", "this machine's public IPv4 address")
  .option("--location <region>", "a region with availability zones, if not the example's")
  .option("--size <size>", "the VMs' size, if your quota has no room for the example's")
  .option("--yes", "accept the cost without being asked")
  .option("--destroy", "only destroy what a trial that was killed has left")
  .option("--stand-in", "run in the lab, on the stand-in for Azure")
  .action(trial)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
