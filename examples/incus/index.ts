// A cluster on running Incus instances, reached through `incus exec`: no SSH key and no open port.
import * as pulumi from "@pulumi/pulumi";
import { Cluster, type ClusterArgs, type ClusterNodeArgs } from "bulkhead";
import { IncusHost } from "./host";

/** Each node has its instance's name. */
type NodeConfig = Omit<ClusterNodeArgs, "host"> & { address: string };

const config = new pulumi.Config();

const cluster = new Cluster("cluster", {
  ...config.requireObject<Omit<ClusterArgs, "nodes">>("settings"),
  nodes: config
    .requireObject<NodeConfig[]>("nodes")
    .map(({ address, ...node }) => ({ ...node, host: new IncusHost(node.name, address) })),
});

export const { kubeconfig, inventory } = cluster;
