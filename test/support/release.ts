// The last release, as its users have it.
import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import type { LabStack } from "../../lab/pulumi";

export const releasedCommit = "e0a4a966a0dbcad2190f2bb1b4a9e9cf79c55150";

/** Unpacks and builds the released commit in a scratch folder, which shares this checkout's node_modules. */
export async function unpackRelease() {
  const git = (args: string[], options = {}) => execa("git", args, { cwd: packageRoot, ...options });
  if ((await git(["cat-file", "-e", `${releasedCommit}^{tree}`], { reject: false })).failed) {
    throw new Error(
      `This checkout lacks the released commit, ${releasedCommit}. ` +
        "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.",
    );
  }
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-release-"));
  const archive = path.join(folder, "release.tar");
  await git(["archive", "--output", archive, releasedCommit]);
  await execa("tar", ["--extract", "--file", archive], { cwd: folder });
  fs.symlinkSync(path.join(packageRoot, "node_modules"), path.join(folder, "node_modules"));
  await execa("node", ["scripts/build.mjs"], { cwd: folder });

  return {
    program: path.join(folder, "dist/stacks/index.js"),
    /** With --cwd the command takes the stack for a user's own, and so starts no lab in the scratch folder. */
    bulkhead: (stack: LabStack, ...args: string[]) =>
      execa("node", [path.join(folder, "dist/cli/main.js"), ...args, "--stack", stack.name, "--cwd", stack.dir], {
        env: { ...stack.env, PULUMI_CONFIG_PASSPHRASE: undefined },
        all: true,
        reject: false,
      }),
    remove: () => fs.rmSync(folder, { recursive: true, force: true }),
  };
}
