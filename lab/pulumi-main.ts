// `npm run pulumi -- ARGS`: Pulumi with the project's tools, on the lab's stack and state.
import { parseArgs } from "node:util";
import { LabStack, pulumiToolchain } from "./pulumi";

async function main(args: string[]): Promise<number> {
  const { stack: named } = parseArgs({
    args,
    options: { stack: { type: "string", short: "s" } },
    strict: false,
  }).values;
  const stack = await LabStack.open(typeof named === "string" && LabStack.exists(named) ? named : "lab");
  console.error(`Using ${(await pulumiToolchain()).description}`);

  const pulumi = stack.run(args, { inherit: true });
  // The terminal sends Ctrl-C to Pulumi too, which needs time to stop cleanly.
  process.on("SIGINT", () => undefined);
  return (await pulumi).exitCode ?? 1;
}

main(process.argv.slice(2)).then(
  (exitCode) => (process.exitCode = exitCode),
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
