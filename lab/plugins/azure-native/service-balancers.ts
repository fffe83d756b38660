// The cloud controller's balancers have a floating IP: a packet reaches a backend with the frontend's address on it.
import ipaddr from "ipaddr.js";
import { bridge, hostAddresses } from "../../network";
import { run } from "../../setup/run";
import { inGuest } from "./guest";
import { all, type Entry, everything, get } from "./store";

type Balancer = Entry<"serviceBalancer">;

/** Marks the stand-in's routes on the lab's bridge. */
const PROTOCOL = "199";

/** The controller refuses a private address for a public one. This range is for documentation, and nobody's. */
const publicNetwork = "203.0.113";

/** So that what no balancer serves stays on the lab's bridge too. */
export const claimPublicNetwork = (): Promise<string> =>
  run(["ip", "route", "replace", `${publicNetwork}.0/24`, "dev", bridge]);

export function putServiceAddress({ outputs }: Entry<"serviceAddress">): void {
  const taken = all("serviceAddress").map((other) => other.outputs.ipAddress);
  outputs.ipAddress ??= hostAddresses
    .map((address) => address.replace(/.*\./, `${publicNetwork}.`))
    .find((address) => !taken.includes(address));
}

export function putServiceBalancer({ id, inputs: { properties } }: Balancer): void {
  for (const list of ["frontendIPConfigurations", "backendAddressPools", "probes", "loadBalancingRules"] as const) {
    for (const part of properties[list]) part.id = `${id}/${list}/${part.name}`;
  }
  for (const { properties: frontend } of properties.frontendIPConfigurations) {
    if (!frontend.subnet) continue;
    const range = ipaddr.IPv4.parseCIDR(get<"subnet">(frontend.subnet.id).inputs.addressPrefix);
    const taken = JSON.stringify([everything(), properties]);
    const free = hostAddresses.filter(
      (address) => ipaddr.IPv4.parse(address).match(range) && !taken.includes(`"${address}"`),
    );
    // Azure gives the lowest that is free, after the four that it reserves.
    frontend.privateIPAddress ??= free[4];
  }
}

/** Each frontend's address, with a backend that passes its probe. The probe comes from the address of Azure's tag. */
async function nextHops({ inputs: { properties } }: Balancer): Promise<[string, string][]> {
  const prober = all("loadBalancer")[0]?.hidden.host as string | undefined;
  const named = <Part extends { id?: string }>(parts: Part[], { id }: { id: string }): Part =>
    parts.find((part) => part.id?.toLowerCase() === id.toLowerCase())!;
  const hops: [string, string][] = [];
  for (const { properties: rule } of prober ? properties.loadBalancingRules : []) {
    const frontend = named(properties.frontendIPConfigurations, rule.frontendIPConfiguration).properties;
    const { port, requestPath = "" } = named(properties.probes, rule.probe).properties;
    const backends = named(properties.backendAddressPools, rule.backendAddressPool).properties
      .loadBalancerBackendAddresses;
    const addresses = backends
      .map((backend) => backend.properties.ipAddress)
      .filter((address) => hostAddresses.includes(address));
    const healthy = await inGuest(prober!, "probe.sh", [String(port), requestPath, ...addresses]);
    if (healthy)
      hops.push([frontend.privateIPAddress ?? String(get(frontend.publicIPAddress!.id).outputs.ipAddress), healthy]);
  }
  return hops;
}

/** Routes each frontend from this machine to a healthy backend, whose security group then judges the packet. */
export async function routeFrontends(): Promise<void> {
  const hops = new Map((await Promise.all(all("serviceBalancer").map(nextHops))).flat());
  const ours = ["dev", bridge, "proto", PROTOCOL];
  for (const { dst } of JSON.parse(await run(["ip", "-json", "route", "show", ...ours])) as { dst: string }[]) {
    if (!hops.has(dst)) await run(["ip", "route", "delete", dst, ...ours]);
  }
  for (const [frontend, backend] of hops) await run(["ip", "route", "replace", frontend, "via", backend, ...ours]);
}
