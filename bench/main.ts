import { Argument, Command } from "commander";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stateDir } from "../lab/paths";
import { pulumiToolchain } from "../lab/pulumi";
import { audit } from "./audit";
import { fifty, preview, small } from "./trials";

const trials = { small, fifty, preview, audit };
type Trial = keyof typeof trials;

async function bench(names: Trial[]): Promise<void> {
  const file = path.join(stateDir, "bench.json");
  const plugins = names.some((name) => name !== "audit") ? (await pulumiToolchain()).description : undefined;
  const results = { plugins, cores: os.availableParallelism() };
  if (plugins) console.log(plugins);
  for (const name of names) {
    const figures = await trials[name]();
    console.log(figures);
    for (const [key, { doubts = [] }] of Object.entries(figures)) {
      for (const doubt of doubts as string[]) console.warn(`Do not trust \`${key}\`. ${doubt}`);
    }
    fs.writeFileSync(file, JSON.stringify(Object.assign(results, figures), undefined, 2));
  }
  console.log(`Written to ${path.relative(process.cwd(), file)}`);
}

const all = Object.keys(trials);
new Command("npm run bench --")
  .addArgument(new Argument("[trials...]").choices(all).default(all))
  .action(bench)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
