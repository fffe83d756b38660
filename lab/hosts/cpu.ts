import path from "node:path";
import { run } from "../setup/run";
import { hostDir, requireRecord } from "./record";

const SHARES_OF_ONE_HOST = 1024;

/** Until its next boot, a container host's claim on a busy machine's processors is that of so many hosts. */
export async function setCpuWeight(name: string, hosts: number): Promise<void> {
  const root = path.join(hostDir(requireRecord(name).name), "runc");
  await run(["runc", "--root", root, "update", "--cpu-share", String(hosts * SHARES_OF_ONE_HOST), "host"]);
}
