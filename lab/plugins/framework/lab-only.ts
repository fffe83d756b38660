import net from "node:net";
import { labNetwork } from "../../network";
import { backendUrl } from "../../toolchain/paths";

/** Every stand-in calls this first. It also ends the process with the engine, which a killed engine cannot do. */
export function enterLab(): void {
  if (process.env.PULUMI_BACKEND_URL !== backendUrl) {
    console.error(`This offline stand-in serves only the lab's backend, ${backendUrl}. Install the official plugin.`);
    process.exit(1);
  }
  const engine = process.ppid;
  setInterval(() => process.ppid === engine || process.exit(1), 500).unref();
}

/** Names other than localhost are refused too, since a name can resolve to anything. */
export function requireLabAddress(host: string): void {
  const [network = "", prefix] = labNetwork.subnet.split("/");
  const allowed = new net.BlockList();
  allowed.addSubnet(network, Number(prefix));
  allowed.addSubnet("127.0.0.0", 8);
  allowed.addAddress("::1", "ipv6");
  if (host === "localhost" || allowed.check(host, net.isIPv6(host) ? "ipv6" : "ipv4")) return;
  throw new Error(
    `The offline stand-in connects only to the lab (${labNetwork.subnet}) and to loopback, not to ${host}. ` +
      "Install the official plugin.",
  );
}
