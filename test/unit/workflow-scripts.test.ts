import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const scripts = path.join(__dirname, "../../.github/scripts");
let folder: string;

const at = (name: string) => path.join(folder, name);
function write(name: string, text: string) {
  fs.mkdirSync(path.dirname(at(name)), { recursive: true });
  fs.writeFileSync(at(name), text, { mode: 0o755 });
}
const run = (script: string, args: string[], env: object) =>
  execa("bash", [script, ...args], {
    cwd: folder,
    env: { PATH: `${at("bin")}:${process.env.PATH}`, ...env },
    reject: false,
  });

beforeEach(() => (folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-workflow-")))));
afterEach(() => fs.rmSync(folder, { recursive: true }));

test("report.sh takes the pack and its config from its own checkout, and passes a failure on", async () => {
  write("base/.github/scripts/report.sh", fs.readFileSync(path.join(scripts, "report.sh"), "utf8"));
  write("bin/npm", '#!/bin/sh\necho "$@"; exit 1');
  write("stacks/policy.json", "{}");
  const report = () =>
    run("base/.github/scripts/report.sh", [], { GITHUB_WORKSPACE: folder, GITHUB_STEP_SUMMARY: at("summary") });

  expect((await report()).stdout).not.toContain("--policy-pack-config");
  write("base/stacks/policy.json", "{}");
  const { exitCode, stdout } = await report();
  expect(stdout).toContain(`--policy-pack ${at("base/policy")} `);
  expect(stdout).toContain(`--policy-pack-config ${at("base/stacks/policy.json")}`);
  expect(exitCode).toBe(1);
});

describe("comment.sh", () => {
  /** Pull request 7, at the commit in the file "head", with its comments in a file. */
  const fakeGh = `#!/usr/bin/env node
    const fs = require("fs"), args = process.argv.join(" "), comments = JSON.parse(fs.readFileSync("comments"));
    const body = () => fs.readFileSync(0, "utf8");
    if (/GET repos.o.r.pulls -f head=fork:topic/.test(args)) console.log(JSON.stringify([{ number: 7, head: { sha: fs.readFileSync("head", "utf8") } }]));
    else if (/POST .*issues.7.comments/.test(args)) comments.push({ id: comments.length, user: { login: "github-actions[bot]" }, body: body() });
    else if (/PATCH/.test(args)) comments[/comments.(\\d+)/.exec(args)[1]].body = body();
    else console.log(JSON.stringify(comments));
    fs.writeFileSync("comments", JSON.stringify(comments));`;
  const lookalike = { id: 0, user: { login: "someone" }, body: "<!-- bulkhead report -->" };

  async function finish(name: string, commit: string, report?: string) {
    const event = { name, head_sha: commit, head_branch: "topic", head_repository: { owner: { login: "fork" } } };
    write("event", JSON.stringify({ workflow_run: event }));
    if (report === undefined) fs.rmSync(at("report.md"), { force: true });
    else write("report.md", report);
    const env = { GITHUB_EVENT_PATH: at("event"), GITHUB_REPOSITORY: "o/r" };
    expect(await run(path.join(scripts, "comment.sh"), ["report.md"], env)).toMatchObject({ exitCode: 0, stderr: "" });
    const [first, ...own] = JSON.parse(fs.readFileSync(at("comments"), "utf8"));
    expect(first).toEqual(lookalike);
    return own.map(({ body }: { body: string }) => body.split("\n")[2]);
  }

  test("keeps one comment, with the best report on the newest commit", async () => {
    write("bin/gh", fakeGh);
    write("comments", JSON.stringify([lookalike]));
    write("head", "aaa");
    expect(await finish("Policy", "aaa", "@file $(policy)")).toEqual(["@file $(policy)"]);
    expect(await finish("Preview", "aaa")).toEqual(["@file $(policy)"]);
    expect(await finish("Preview", "aaa", "real")).toEqual(["real"]);
    expect(await finish("Policy", "aaa", "late")).toEqual(["real"]);
    write("head", "bbb");
    expect(await finish("Policy", "bbb")).toEqual([expect.stringContaining("The policy check failed")]);
    expect(await finish("Policy", "bbb", "newer")).toEqual(["newer"]);
    expect(await finish("Preview", "aaa", "stale")).toEqual(["newer"]);
  });
});

test("federated-token.sh keeps a fresh token in its file, and ends when the file goes", async () => {
  write("bin/curl", `#!/bin/bash\necho "$* $(cat)" >>calls; echo "{\\"value\\":\\"token-$(wc -l <calls)\\"}"`);
  const env = { ACTIONS_ID_TOKEN_REQUEST_URL: "url?a", ACTIONS_ID_TOKEN_REQUEST_TOKEN: "hush" };
  await run(path.join(scripts, "../actions/open-stack/federated-token.sh"), [at("token"), "0.5"], env);
  const token = () => fs.readFileSync(at("token"), "utf8");
  const first = token();
  while (token() === first) await sleep(20);
  expect([first, token()]).toEqual([expect.stringMatching(/^token-\d+$/), expect.stringMatching(/^token-\d+$/)]);
  expect(fs.statSync(at("token")).mode & 0o777).toBe(0o600);
  expect(fs.readFileSync(at("calls"), "utf8")).toMatch(
    /^[^\n]* -H @- url\?a&audience=\S+ Authorization: Bearer hush\n/,
  );
  fs.rmSync(at("token"));
  await sleep(1200);
  expect(fs.existsSync(at("token"))).toBe(false);
});

test("every action is pinned by commit", () => {
  const github = path.dirname(scripts);
  const files = fs.readdirSync(github, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".yml"));
  const used = files.flatMap(
    (file) => fs.readFileSync(path.join(github, file), "utf8").match(/(?<=uses: )[^.].*/g) ?? [],
  );
  expect(used.length).toBeGreaterThan(10);
  expect(used.filter((action) => !/@[0-9a-f]{40} # v\d/.test(action))).toEqual([]);
});
