import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { labLogin, loginKeyFile } from "../../../lab/login";
import { stateDir } from "../../../lab/paths";
import { cached } from "../../../lab/setup/cache";

jest.mock("../../../lab/paths", () => {
  const stateDir = require("node:fs").mkdtempSync(`${require("node:os").tmpdir()}/lab-`);
  return { stateDir, cacheDir: `${stateDir}/cache` };
});
jest.mock("../../../lab/setup/progress", () => ({ withProgress: (_: string, work: () => unknown) => work() }));

afterAll(() => fs.rmSync(stateDir, { recursive: true }));

// The locks are util-linux's flock.
(process.platform === "linux" ? describe : describe.skip)("the lab's cache", () => {
  const recipe = (name: string, file: string, inputs?: unknown) => ({
    name,
    activity: name,
    inputs,
    build: jest.fn(async (directory: string) => {
      await sleep(30);
      fs.writeFileSync(path.join(directory, file), "");
      if (file === "broken") throw new Error("failed");
    }),
  });

  it("builds once for callers that come together or later", async () => {
    const shared = recipe("shared", "result");
    const folders = [...(await Promise.all([cached(shared), cached(shared), cached(shared)])), await cached(shared)];
    expect(new Set(folders).size).toBe(1);
    expect(shared.build).toHaveBeenCalledTimes(1);
  });

  it("keeps nothing of a build that failed", async () => {
    await expect(cached(recipe("retried", "broken"))).rejects.toThrow("failed");
    expect(fs.readdirSync(await cached(recipe("retried", "whole")))).toEqual(["whole"]);
  });

  it("builds anew for new inputs, and keeps the entry that hosts may still be running on", async () => {
    const folders = [await cached(recipe("changed", "old", 1)), await cached(recipe("changed", "new", 2))];
    expect(folders.map((folder) => fs.readdirSync(folder))).toEqual([["old"], ["new"]]);
  });
});

it("makes one login key, which only its owner can read", () => {
  expect(labLogin()).toEqual(labLogin());
  expect(labLogin().publicKey).toMatch(/^ssh-ed25519 \S+ bulkhead-lab$/);
  expect(fs.statSync(loginKeyFile).mode & 0o777).toBe(0o600);
});
