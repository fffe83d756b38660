// The cloud controller's balancers have a floating IP: a packet reaches a backend with the frontend's address on it.
import ipaddr from "ipaddr.js";
import { hostAddresses } from "../../network";
import { visitor } from "./fabric";
import { inGuest } from "./guest";
import { all, type Entry, everything, get } from "./store";

type Balancer = Entry<"serviceBalancer">;

/**
 * The controller refuses a private address for a public one. This range is for documentation, but a machine may use it
 * all the same, so only a lab host ever has a route to it.
 */
const publicNetwork = "203.0.113";

/** The host of the API's balancer, whose first address is that of Azure's tag for probes. */
const front = (): string | undefined => all("loadBalancer")[0]?.hidden.host as string | undefined;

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

/** What frontends.sh reads. */
function frontendLines({ inputs: { properties } }: Balancer): string[] {
  const named = <Part extends { id?: string }>(parts: Part[], { id }: { id: string }): Part =>
    parts.find((part) => part.id?.toLowerCase() === id.toLowerCase())!;
  return properties.loadBalancingRules.map(({ properties: rule }) => {
    const frontend = named(properties.frontendIPConfigurations, rule.frontendIPConfiguration).properties;
    const address = frontend.privateIPAddress ?? get(frontend.publicIPAddress!.id).outputs.ipAddress;
    const { port, requestPath = "-" } = named(properties.probes, rule.probe).properties;
    const pool = named(properties.backendAddressPools, rule.backendAddressPool).properties;
    const backends = pool.loadBalancerBackendAddresses.map((backend) => backend.properties.ipAddress);
    return `${address} ${port} ${requestPath} ${backends.filter((one) => hostAddresses.includes(one)).join(" ")}\n`;
  });
}

/** The backend's security group then judges each packet. */
export async function routeFrontends(): Promise<void> {
  const [host, balancers] = [front(), all("serviceBalancer")];
  if (host && balancers.length > 0)
    await inGuest(host, "frontends.sh", [visitor], balancers.flatMap(frontendLines).join(""));
}

/** Fetches a Service's page as somebody on the internet would. */
export const visit = (address: string): Promise<string> => inGuest(front()!, "visit.sh", [visitor, address]);
