import type { Flag, Integer } from "./setting-args";

export interface VirtualIpArgs {
  /** A free address on the control planes' link. Name it in `controlPlaneEndpoint` or `externalEndpoint`. */
  address: string;
  /** VRRP's id, from 1 to 255. By default the address's last number. */
  routerId?: Integer;
  /** Stop keeping the address, because something of yours answers there. */
  handedOver?: Flag;
}

export interface ExtraNodeSubnetArgs {
  /** Holds nodes that routers connect to the others. */
  subnet: string;
  /** The part of `podSubnet` for their pods, with a node's range for each address of `subnet`. */
  podRange: string;
}

export interface TopologyArgs {
  /** An address for the API that a ready control plane holds, by keepalived. Not on Azure. */
  virtualIp?: VirtualIpArgs;
  /** Where nodes are besides `nodeSubnet`. Needs `podNetwork.encryption: wireguard`. Not on Azure. */
  extraNodeSubnets?: ExtraNodeSubnetArgs[];
}
