import execa from "execa";
import { packageRoot } from "../../components/package-files";

const paths = "import-x/no-restricted-paths";
const packages = "no-restricted-imports";

/** A file that exists, an import to put in its place, and the rule that must refuse it. */
const cases: [file: string, imported: string, rule?: string][] = [
  ["components/value-of.ts", "../cli/options", paths],
  ["components/value-of.ts", "../stacks/config-size", paths],
  ["components/value-of.ts", "../lab/paths", paths],
  ["components/value-of.ts", "../policy/src/core/limits", paths],
  ["components/plan/digest.ts", "../../cli/options", paths],
  ["components/plan/digest.ts", "../value-of", paths],
  ["components/plan/digest.ts", "@pulumi/pulumi", packages],
  ["components/azure/plan/access.ts", "@pulumi/pulumi", packages],
  ["components/azure/plan/access.ts", "../../plan/digest"],
  ["cli/options.ts", "../lab/paths", paths],
  ["cli/options.ts", "../components/value-of"],
  ["cli/options.ts", "@pulumi/azure-native/compute", packages],
  ["cli/options.ts", "../policy/src/rights/powers"],
  ["cli/options.ts", "../policy/src/core/limits", paths],
  ["policy/src/rights/powers.ts", "../core/limits", paths],
  ["policy/src/rights/powers.ts", "zod", packages],
  ["stacks/config-size.ts", "../cli/options", paths],
  ["policy/src/core/limits.ts", "../../../components/plan/digest", paths],
  ["policy/src/core/limits.ts", "bulkhead", packages],
  ["components/value-of.ts", "./azure/plan/access", paths],
  ["components/pki/certificates.ts", "../azure/plan/access", paths],
  ["cli/options.ts", "../components/azure/kind", paths],
  ["cli/verify/deadline.ts", "../../components/azure/kind", paths],
  ["cli/remote/scripts.ts", "../../components/azure/kind", paths],
  ["stacks/config-size.ts", "../components/azure/plan/settings", paths],
  ["stacks/azure.ts", "../components/azure/plan/settings"],
  ["cli/remote/built-in-kinds.ts", "../../components/azure/kind"],
  ["cli/remote/built-in-kinds.ts", "../../components/azure", paths],
  ["components/azure/kind.ts", "./host", paths],
  ["components/azure/kind.ts", "@pulumi/azure-native/compute", packages],
  ["components/plan/bindings.ts", "./core-bindings", "import-x/no-cycle"],
  ["cli/remote/built-in-kinds.ts", "./control-plane", "import-x/no-cycle"],
];

let refusals: string[][];

// Jest cannot load a config file that is an ES module, so ESLint gets a process of its own.
beforeAll(async () => {
  const program = `(async () => {
    const eslint = new (require("eslint").ESLint)();
    const all = [];
    for (const [filePath, imported] of JSON.parse(process.argv[1])) {
      const [{ messages }] = await eslint.lintText(\`import * as it from "\${imported}";\\nexport { it };\`, { filePath });
      all.push([...new Set(messages.map(({ ruleId }) => ruleId))]);
    }
    console.log(JSON.stringify(all));
  })()`;
  refusals = JSON.parse((await execa("node", ["-e", program, JSON.stringify(cases)], { cwd: packageRoot })).stdout);
});

test.each(cases.map(([file, imported, rule = "nothing"], index) => ({ file, imported, rule, index })))(
  "$rule refuses $imported in $file",
  ({ rule, index }) => expect(refusals[index]).toEqual(rule === "nothing" ? [] : [rule]),
);
