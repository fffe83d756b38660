import ipaddr from "ipaddr.js";
import { hostAddresses, labNetwork } from "../../network";
import { whileUpdating } from "./updating";
import { addressOf, frontendOf } from "./fabric";
import { all, AzureError, type Entry, get, parentOf } from "./store";

const toNumber = (address: ipaddr.IPv4): number => Buffer.from(address.octets).readUInt32BE();
const sizeOf = (range: string): number => 2 ** (32 - ipaddr.IPv4.parseCIDR(range)[1]);

export async function putSubnet({ inputs: { addressPrefix, routeTable } }: Entry<"subnet">): Promise<void> {
  const [start] = ipaddr.IPv4.parseCIDR(addressPrefix);
  if (!start.match(ipaddr.IPv4.parseCIDR(labNetwork.subnet)) || sizeOf(addressPrefix) > sizeOf(labNetwork.subnet)) {
    throw new AzureError("Bad Request", "NotImplemented", `The stand-in's subnets must lie in ${labNetwork.subnet}.`);
  }
  if (routeTable) await whileUpdating(routeTable.id);
}

export const putRoute = ({ id }: Entry<"route">): Promise<void> => whileUpdating(parentOf(id));

export function putInterface(nic: Entry<"networkInterface">): void {
  const address = addressOf(nic);
  const range = get<"subnet">(nic.inputs.ipConfigurations[0].subnet.id).inputs.addressPrefix;
  const place = toNumber(ipaddr.IPv4.parse(address)) - toNumber(ipaddr.IPv4.networkAddressFromCIDR(range));
  if (place < 4 || place >= sizeOf(range) - 1) {
    throw new AzureError("Bad Request", "PrivateIPAddressInReservedRange", `${address} is not usable in ${range}.`);
  }
  const others = all("networkInterface").filter(({ id }) => id !== nic.id);
  if ([...others.map(addressOf), ...all("loadBalancer").map(frontendOf)].includes(address)) {
    throw new AzureError("Bad Request", "PrivateIPAddressInUse", `${address} is in use.`);
  }
}

/** "Public" addresses are the lab's highest. */
export function putPublicAddress(entry: Entry<"publicAddress">): void {
  const taken = all("publicAddress").map(({ outputs }) => outputs.ipAddress);
  entry.outputs.ipAddress ??= hostAddresses.findLast((address) => !taken.includes(address));
}
