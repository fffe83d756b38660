import fs from "node:fs";
import path from "node:path";
import execa from "execa";
import { rules } from "../../policy/src/rules";
import { root } from "./support/engine";

test("the tables in the docs and the enforcing preset are current", async () => {
  const { stderr, exitCode } = await execa("node", [path.join(root, "policy/generate.mjs"), "--check"], {
    reject: false,
  });
  expect({ stderr, exitCode }).toEqual({ stderr: "", exitCode: 0 });
});

test.each([1, 2, 3, 4, 5])("guarantee %i has a mandatory rule", (number) => {
  expect(rules.filter(({ guarantee, level }) => guarantee === number && level === "mandatory")).not.toEqual([]);
});

test("every rule has passing and failing cases", () => {
  const files = fs.readdirSync(__dirname).filter((file) => file.endsWith(".test.ts"));
  const tests = files.map((file) => fs.readFileSync(path.join(__dirname, file), "utf8")).join("\n");
  expect(rules.map(({ name }) => name).filter((name) => !tests.includes(`describeRule("${name}"`))).toEqual([]);
});
