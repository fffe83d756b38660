import { randomBytes } from "node:crypto";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { AzureRestError, azureRest } from "./rest";
import type { Remote, RunResult } from "../../hosts/remote";

const API_VERSION = "api-version=2024-11-01";
const SCRIPT_TIMEOUT_SECONDS = 1200;
const POLL_TIMEOUT_MS = (SCRIPT_TIMEOUT_SECONDS + 300) * 1000;

interface RunCommand {
  name: string;
  properties: {
    provisioningState: string;
    instanceView?: {
      executionState: string;
      executionMessage?: string;
      exitCode?: number;
      output?: string;
      error?: string;
    };
  };
}

/** Asks until there is an answer, less and less often. */
async function poll<T>(what: string, ask: () => Promise<T | undefined>): Promise<T> {
  const deadline = Date.now() + POLL_TIMEOUT_MS;
  for (let pause = 250; Date.now() < deadline; pause = Math.min(pause * 2, 5000)) {
    const answer = await ask();
    if (answer !== undefined) return answer;
    await sleep(pause);
  }
  throw new Error(`Gave up waiting for ${what}. Check that the VM and its agent are running.`);
}

function resultOf({ properties: { provisioningState, instanceView: view } }: RunCommand): RunResult | undefined {
  const state = view?.executionState ?? "Pending";
  // The handler's own failures have negative codes, and its placeholder status has the code 0 in state Unknown.
  if (["Succeeded", "Failed"].includes(state) && view?.exitCode !== undefined && view.exitCode >= 0) {
    if ((state === "Succeeded") === (view.exitCode === 0)) {
      return { exitCode: view.exitCode, stdout: view.output ?? "", stderr: view.error ?? "" };
    }
  }
  if (["Pending", "Running", "Unknown"].includes(state) && provisioningState !== "Failed") return undefined;
  throw new Error(`The script did not run to its end (${state}). ${view?.executionMessage ?? ""}`.trim());
}

/** Runs each script as a managed Run Command of its own, one after another, and deletes it afterwards. */
export function runCommandsOn(vmId: string): Remote["run"] {
  const vmName = path.posix.basename(vmId);
  const urlOf = (name: string): string => `${vmId}/runCommands/${name}?${API_VERSION}`;
  const oneAtATime = pLimit(1);
  let location: string | undefined;

  async function remove(name: string): Promise<void> {
    await azureRest("delete", urlOf(name));
    await poll(`${name} to be deleted`, () =>
      azureRest("get", urlOf(name)).then(
        () => undefined,
        (error: unknown) => (error instanceof AzureRestError && error.notFound ? true : Promise.reject(error)),
      ),
    );
  }

  /** A killed run leaves its command behind, and a VM has room for 25. */
  async function removeAbandoned(): Promise<void> {
    const { value } = await azureRest<{ value: RunCommand[] }>("get", `${vmId}/runCommands?${API_VERSION}`);
    for (const { name } of value) {
      const started = Number(/^bulkhead_cli_(\d+)_/.exec(name)?.[1]);
      if (Date.now() - started > POLL_TIMEOUT_MS) await remove(name);
    }
  }

  async function run(script: string, settings: Record<string, string>): Promise<RunResult> {
    if (!location) {
      await removeAbandoned();
      ({ location } = await azureRest<{ location: string }>("get", `${vmId}?${API_VERSION}`));
    }
    // The agent skips a name that it has seen before, even after a delete.
    const name = `bulkhead_cli_${Date.now()}_${randomBytes(3).toString("hex")}`;
    await azureRest("put", urlOf(name), {
      location,
      properties: {
        source: { script: `#!/bin/bash\nexport HOME=/root\n${script}` },
        protectedParameters: Object.entries(settings)
          .filter(([, value]) => value !== "")
          .map(([name, value]) => ({ name, value })),
        asyncExecution: false,
        timeoutInSeconds: SCRIPT_TIMEOUT_SECONDS,
      },
    });
    try {
      return await poll("the script", async () =>
        resultOf(await azureRest("get", `${urlOf(name)}&$expand=instanceView`)),
      );
    } finally {
      await remove(name);
    }
  }

  return async (script, settings = {}) => {
    // Azure pastes the value of a nameless parameter into a shell command.
    const misnamed = Object.keys(settings).find((name) => !/^[A-Za-z_]\w*$/.test(name));
    if (misnamed !== undefined) throw new Error(`A setting cannot be named ${JSON.stringify(misnamed)}.`);
    return oneAtATime(run, script, settings).catch((error: Error) => {
      throw new Error(`Run Command on ${vmName} failed: ${error.message}`);
    });
  };
}
