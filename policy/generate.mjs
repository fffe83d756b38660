// Writes what follows from the rules: the tables in docs/policy.md and the enforcing presets. `--check` only compares.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import * as prettier from "prettier";
import limitsModule from "./dist/core/limits.js";
import rulesModule from "./dist/rules/index.js";

const { rules } = rulesModule;
const row = (cells) => `| ${cells.join(" | ")} |`;
const table = (head, rows) => [head, head.map(() => "---"), ...rows].map(row).join("\n");
const stops = ({ level, check, checkStack }) =>
  level === "advisory" ? "" : !check ? "no" : checkStack ? "partly" : "yes";

const sections = {
  rules: table(
    ["Rule", "Requires", "Level", "Severity", "CIS", "Guarantee", "Stops `--skip-preview`"],
    rules.map((rule) => [
      `\`${rule.name}\``,
      rule.description,
      rule.level,
      rule.severity,
      rule.cis?.join(", "),
      rule.guarantee,
      stops(rule),
    ]),
  ),
  limits: Object.values(limitsModule.limits)
    .map(({ value, unit }) => `- ${value.toLocaleString("en-US")} ${unit}`)
    .join("\n"),
};

const files = {
  "../docs/policy.md": (text) =>
    text.replace(
      /(<!-- generated: (\w+) -->).*?(<!-- end -->)/gs,
      (_, start, name, end) => `${start}\n\n${sections[name]}\n\n${end}`,
    ),
  "presets/enforce.json": () =>
    JSON.stringify(Object.fromEntries(rules.map(({ name, level }) => [name, level])), null, 2),
  // Rules of low severity are guesses, or say what could not be read.
  "presets/strict.json": () =>
    JSON.stringify(
      Object.fromEntries(
        rules.map(({ name, severity }) => [
          name,
          severity === "low" ? "advisory" : { enforcementLevel: "mandatory", enforceNew: true },
        ]),
      ),
    ),
};

for (const [name, generate] of Object.entries(files)) {
  const filepath = fileURLToPath(new URL(name, import.meta.url));
  const current = fs.readFileSync(filepath, "utf8");
  const wanted = await prettier.format(generate(current), { ...(await prettier.resolveConfig(filepath)), filepath });
  if (wanted === current) continue;
  if (process.argv.includes("--check")) {
    console.error(`${filepath} is out of date. Run: npm run build && node policy/generate.mjs`);
    process.exitCode = 1;
  } else fs.writeFileSync(filepath, wanted);
}
