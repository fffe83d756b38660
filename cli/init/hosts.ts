// The hosts as the user names them.
import dns from "node:dns/promises";
import ipaddr from "ipaddr.js";
import type { Role } from "../../components/plan/inventory";

export interface Place {
  host: string;
  port: number;
}

export interface ListedHost extends Place {
  name: string;
  role: Role;
}

export function readPlace(typed: string): Place {
  const [, host, port = "22"] = /^([a-z0-9][a-z0-9.-]*)(?::(\d+))?$/.exec(typed.trim().toLowerCase()) ?? [];
  if (host && Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new Error(
    `${JSON.stringify(typed)} is no host. Write an IPv4 address or a name, and :PORT if SSH is not at 22. The account goes in --user.`,
  );
}

/** Each as `[NAME=]HOST[:PORT]`, between spaces, commas or lines. The first ones are the control planes. */
export function readHostList(text: string, controlPlanes: number): ListedHost[] {
  const words = text
    .replace(/#.*/g, "")
    .replace(/[^\S\r\n]*=[^\S\r\n]*/g, "=")
    .split(/[\s,]+/)
    .filter(Boolean);
  if (words.length === 0)
    throw new Error("Name the hosts, such as: bulkhead init --stack production 10.0.0.11 10.0.0.21");
  if (words.length < controlPlanes) throw new Error(`--control-planes is ${controlPlanes}, and there are fewer hosts.`);
  return words.map((word, index) => {
    const [, given, place = ""] = /^(?:([^=]*)=)?(.*)$/.exec(word)!;
    const role = index < controlPlanes ? "control-plane" : "worker";
    const numbered = index < controlPlanes ? `cp${index + 1}` : `worker${index + 1 - controlPlanes}`;
    return { name: given?.toLowerCase() ?? numbered, role, ...readPlace(place) };
  });
}

export async function addressOf(host: string): Promise<string> {
  if (ipaddr.IPv4.isValidFourPartDecimal(host)) return host;
  // The resolver would take 10.0.1 for 10.0.0.1, and 010 for 8.
  if (/^[\d.]+$/.test(host)) throw new Error(`${host} is not an IPv4 address.`);
  const found = await dns.lookup(host, 4).catch(() => undefined);
  if (!found) throw new Error(`${host} has no IPv4 address here. Give the address, as NAME=ADDRESS.`);
  return found.address;
}

/** The /24 that holds them all, or else the smallest range that does. */
export function subnetAround(addresses: string[]): string {
  const [first, ...others] = addresses.map((address) => ipaddr.IPv4.parse(address));
  let bits = 24;
  while (!others.every((other) => other.match(first!, bits))) bits--;
  return `${ipaddr.IPv4.networkAddressFromCIDR(`${first}/${bits}`)}/${bits}`;
}
