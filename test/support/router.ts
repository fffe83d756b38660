// A second subnet on the lab's bridge, which only a lab host connects to the first. Nothing outside the hosts changes.
import { labNetwork } from "../../lab";
import { labNode } from "../../lab/stack-config";

export const farNetwork = { subnet: "10.213.1.0/24", gateway: "10.213.1.1" };

/** Makes a router of a host that is no node, and tells `near` hosts of it. */
export async function startRouter(cluster, near: string[]) {
  const [{ address }] = await cluster.boot(["router"]);
  // The lab's own machine has no route to the far subnet, so what goes to its mirror is masqueraded.
  await cluster.on(
    "router",
    `set -e
    ip address add ${farNetwork.gateway}/24 dev eth0
    sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.{all,eth0}.send_redirects=0
    nft 'add table ip router; add chain ip router in { type nat hook prerouting priority -100; };
      add chain ip router out { type nat hook postrouting priority 100; };
      add rule ip router out ip daddr ${labNetwork.gateway} masquerade'`,
  );
  for (const host of near) await cluster.on(host, `ip route add ${farNetwork.subnet} via ${address}`);
  return address as string;
}

/** Declares a node whose only address is this one of the far subnet. SSH reaches it by an address of the router's. */
export async function addFarNode(cluster, short: string, place: number) {
  const [host] = await cluster.boot([short]);
  const [address, sshAddress] = [`10.213.1.${place}`, `10.213.0.${200 + place}`];
  await cluster.on(
    short,
    `set -e
    ip -4 address flush dev eth0
    ip address add ${address}/24 dev eth0
    ip route add default via ${farNetwork.gateway}
    sed -i 's/^${host.address} /${address} /' /etc/hosts`,
  );
  await cluster.on(
    "router",
    `ip address add ${sshAddress}/24 dev eth0 && nft add rule ip router in ip daddr ${sshAddress} tcp dport 22 dnat to ${address}`,
  );
  cluster.config.nodes.push({ ...labNode(host), address, sshAddress });
}
