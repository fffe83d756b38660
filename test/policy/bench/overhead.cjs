// What the pack adds to the first preview of a 50-node stack. Runs alternate, so that other load falls on both alike.
// Usage: overhead.cjs [ROUNDS] [FOLDER...], where each folder is one more pack to compare, such as an earlier build.
const fs = require("node:fs");
const path = require("node:path");
const sshpk = require("sshpk");
const YAML = require("yaml");
const { LabStack } = require("../../../dist/lab/pulumi");
const { measure } = require("./cpu.cjs");

const root = path.resolve(__dirname, "../../..");
const packs = { "an empty pack": path.join(__dirname, "empty-pack"), "this pack": path.join(root, "policy") };
for (const folder of process.argv.slice(3)) packs[folder] = path.resolve(folder);
const rounds = Number(process.argv[2] ?? 5);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function preview(stack, args) {
  const child = stack.run(["preview", ...args]);
  const cost = await measure(child.pid, child);
  const { failed, all } = await child;
  if (failed) throw new Error(all);
  return cost;
}

async function main() {
  const { config } = YAML.parse(fs.readFileSync(path.join(root, "stacks/Pulumi.ssh.yaml"), "utf8"));
  config["bulkhead:nodes"] = Array.from({ length: 50 }, (_, index) => ({
    name: `node${index}`,
    role: index < 3 ? "control-plane" : "worker",
    address: `198.51.100.${index + 10}`,
    hostKey: sshpk.generatePrivateKey("ed25519").toPublic().toString("ssh"),
  }));
  const stack = await LabStack.open("policy-bench");
  stack.setConfig(config);
  const runs = [];
  try {
    for (let round = 0; round < rounds; round++) {
      const run = { bare: await preview(stack, []) };
      for (const [name, folder] of Object.entries(packs)) run[name] = await preview(stack, ["--policy-pack", folder]);
      runs.push(run);
      console.log(
        JSON.stringify(runs.at(-1), (_, value) => (typeof value === "number" ? Number(value.toFixed(1)) : value)),
      );
    }
  } finally {
    await stack.remove();
  }
  for (const name of Object.keys(packs)) {
    const added = (clock) => Math.round(100 * median(runs.map((run) => run[name][clock] / run.bare[clock] - 1)));
    console.log(`${name} adds ${added("wall")}% of wall time and ${added("cpu")}% of CPU time`);
  }
  for (const name of Object.keys(packs).slice(1)) {
    const points = (clock, whole = clock) =>
      Math.round(100 * median(runs.map((run) => (run[name][clock] - run["an empty pack"][clock]) / run.bare[whole])));
    console.log(
      `${name}, in points above an empty pack: ${points("wall")} of wall time, ${points("cpu")} of CPU time, ` +
        `${points("packCpu", "cpu")} of CPU time in the pack's own process`,
    );
  }
}

main();
