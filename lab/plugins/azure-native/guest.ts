import fs from "node:fs";
import { execOnHost } from "../../hosts/exec";
import { labFile } from "../../paths";

/** Runs one of the scripts in guest/ on a lab host, and gives its output. */
export async function inGuest(host: string, script: string, args: string[] = [], input = ""): Promise<string> {
  const text = fs.readFileSync(labFile(`plugins/azure-native/guest/${script}`), "utf8");
  const { exitCode, stdout, stderr } = await execOnHost(host, ["bash", "-c", text, script, ...args], { input });
  if (exitCode !== 0) throw new Error(`${script} failed on ${host} with status ${exitCode}: ${stderr}`);
  return stdout;
}

export const isRunning = async (host: string): Promise<boolean> => (await execOnHost(host, ["true"])).exitCode === 0;
