import { contains, sizeOf, startOf, toNumber } from "../../../components/plan/ranges";
import { hostAddresses, labNetwork } from "../../network";
import { addressOf, frontendOf } from "./fabric";
import { all, AzureError, type Entry, get } from "./store";

export function putSubnet({ inputs: { addressPrefix } }: Entry<"subnet">): void {
  if (contains(labNetwork.subnet, addressPrefix.split("/")[0]!) && sizeOf(addressPrefix) <= sizeOf(labNetwork.subnet))
    return;
  throw new AzureError("Bad Request", "NotImplemented", `The stand-in's subnets must lie in ${labNetwork.subnet}.`);
}

export function putInterface(nic: Entry<"networkInterface">): void {
  const address = addressOf(nic);
  const range = get<"subnet">(nic.inputs.ipConfigurations[0].subnet.id).inputs.addressPrefix;
  const place = toNumber(address) - startOf(range);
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
