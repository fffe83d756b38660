import { Cluster, SshHost } from "../components";
import type { StackConfig } from "./config";

export function sshStack({ nodes = [], ssh, ...settings }: Omit<StackConfig, "azure">): Cluster {
  return new Cluster("cluster", {
    ...settings,
    nodes: nodes.map(({ address, sshAddress, hostKey, sshPort = ssh.port, sshUser = ssh.user, ...node }) => ({
      ...node,
      host: new SshHost({ ...ssh, address, sshAddress, hostKey, port: sshPort, user: sshUser }),
    })),
  });
}
