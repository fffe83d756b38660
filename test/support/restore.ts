// The steps of docs/backup.md.
import { powerOff } from "../../lab";

export const restoredFrom = async (cluster) => (await cluster.stack.run(["config", "get", "restoredFrom"])).stdout;

/** Switches every control plane off and marks it lost, declares new ones, and saves the config. */
export async function loseControlPlanes(cluster, added: string[]) {
  for (const node of cluster.config.nodes.filter(({ role, lost }) => role === "control-plane" && !lost)) {
    await powerOff(node.name);
    node.lost = true;
  }
  await cluster.add(added);
  await cluster.pulumi(["config"]);
}

/** Takes up what the command has changed: `restoredFrom`, and the kubeconfig. */
export async function restore(cluster, file: string, ...options: string[]) {
  const { exitCode, all } = await cluster.bulkhead("restore", file, "--yes", ...options);
  if (exitCode !== 0) throw new Error(`bulkhead restore failed:\n${all}`);
  cluster.config.restoredFrom = await restoredFrom(cluster);
  await cluster.exportKubeconfig();
}

/** Loses every control plane, and restores the file on new ones with these names. */
export async function restoreOnto(cluster, file: string, added: string[]) {
  await loseControlPlanes(cluster, added);
  await restore(cluster, file);
}
