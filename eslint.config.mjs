import js from "@eslint/js";
import { createNodeResolver, importX } from "eslint-plugin-import-x";
import globals from "globals";
import typescript from "typescript-eslint";

const sources = ["components", "cli", "stacks", "lab", "bench", "policy"];
const others = (...own) => sources.filter((folder) => !own.includes(folder));

/** Nothing in `target` may import from `from`. The rule takes either folders or globs in one zone. */
const boundaries = [
  { target: "components", from: others("components"), message: "The library depends on no other folder." },
  {
    target: "cli",
    from: others("cli", "components", "stacks", "policy"),
    message: "The CLI ships without this folder.",
  },
  { target: "cli", from: "policy", except: ["src/rights"], message: "Of the pack, the CLI ships with rights/ alone." },
  {
    target: "policy/src/rights",
    from: "policy",
    except: ["src/rights"],
    message: "The CLI compiles this folder in, without the rest of the pack.",
  },
  { target: "stacks", from: others("stacks", "components"), message: "The program depends on the library alone." },
  { target: "policy", from: others("policy"), message: "The pack is a package of its own." },
  {
    target: ["components/plan", "components/azure/plan"],
    from: "components",
    except: ["plan", "azure/plan"],
    message: "A plan imports only plans, which keeps Pulumi out of it.",
  },
  {
    target: [
      "components/*.ts",
      "components/!(azure)/**",
      "cli/*.ts",
      "cli/!(remote)/**",
      "cli/remote/!(built-in-kinds.ts)",
      "stacks/!(azure.ts)",
      "{lab,bench}/**",
    ],
    from: "components/azure",
    message: "Only stacks/azure.ts and cli/remote/built-in-kinds.ts know Azure.",
  },
  {
    target: ["cli/remote/built-in-kinds.ts", "components/azure/kind.ts", "components/azure/remote"],
    from: "components/azure",
    except: ["kind.ts", "remote", "plan"],
    message: "The CLI loads this, and the rest of Azure's folder needs azure-native.",
  },
];

const forbid = (message, ...group) => ({ "no-restricted-imports": ["error", { patterns: [{ group, message }] }] });

export default typescript.config(
  { ignores: ["**/dist/", ".bulkhead/"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  {
    files: ["test/**"],
    languageOptions: { globals: globals.jest },
    rules: { "@typescript-eslint/no-explicit-any": "off", "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["**/*.ts"],
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": [".ts"],
      "import-x/resolver-next": [
        createNodeResolver({ extensions: [".ts", ".js"], extensionAlias: { ".js": [".ts", ".js"] } }),
      ],
    },
  },
  {
    files: sources.map((folder) => `${folder}/**/*.ts`),
    rules: {
      "import-x/no-restricted-paths": ["error", { basePath: import.meta.dirname, zones: boundaries }],
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
    },
  },
  {
    // tsc does not read the tests, and CI runs only some journeys, so nothing else would notice a name that has gone.
    files: ["test/**/*.ts"],
    languageOptions: { globals: { NodeJS: "readonly" } },
    settings: { "import-x/ignore": ["node_modules"] },
    rules: { "no-undef": "error", "import-x/named": "error" },
  },
  {
    files: ["components/**", "cli/**", "stacks/**"],
    ignores: ["components/azure/*.ts"],
    rules: forbid("It is an optional peer, for the resources in components/azure alone.", "@pulumi/azure-native"),
  },
  {
    files: ["components/azure/kind.ts", "components/azure/remote/**"],
    rules: forbid("The CLI loads this, and runs no Pulumi program.", "@pulumi/*"),
  },
  { files: ["components/**/plan/**"], rules: forbid("A plan is plain data and pure functions.", "@pulumi/*") },
  {
    files: ["policy/**"],
    rules: forbid("The pack is a package of its own.", "/bulkhead"),
  },
  {
    files: ["policy/src/rights/**"],
    rules: {
      "no-restricted-imports": ["error", { patterns: [{ regex: "^[^.]", message: "Two packages ship this folder." }] }],
    },
  },
);
