import { run } from "../setup/run";
import { runcRoot } from "./exec";

const SHARES_OF_ONE_HOST = 1024;

/** Until its next boot, a container host's claim on a busy machine's processors is that of so many hosts. */
export async function setCpuWeight(name: string, hosts: number): Promise<void> {
  await run(["runc", ...runcRoot(name), "update", "--cpu-share", String(hosts * SHARES_OF_ONE_HOST), "host"]);
}
