import { hostAddresses, labNetwork } from "../network";

/** Addresses below this are handed out last, which leaves them to callers who ask for one. */
const firstAutomatic = hostAddresses.indexOf("10.213.0.11");

/** An address for each name: the one that it has, else the one asked for, else the lowest that is free. */
export function assignAddresses(
  names: string[],
  wanted: Map<string, string>,
  existing: Map<string, string>,
): Map<string, string> {
  const assigned = new Map(existing);
  const holderOf = (address: string): string | undefined => [...assigned].find(([, held]) => held === address)?.[0];

  for (const name of names) {
    const address = wanted.get(name);
    if (address === undefined || assigned.get(name) === address) continue;
    if (!hostAddresses.includes(address)) throw new Error(`${address} is not a host address in ${labNetwork.subnet}.`);
    if (assigned.has(name)) throw new Error(`${name} has ${assigned.get(name)}. Remove it to give it ${address}.`);
    if (holderOf(address)) throw new Error(`${name} cannot have ${address}: ${holderOf(address)} has it.`);
    assigned.set(name, address);
  }

  const candidates = [...hostAddresses.slice(firstAutomatic), ...hostAddresses.slice(0, firstAutomatic)];
  const free = candidates.filter((address) => !holderOf(address));
  for (const name of names) {
    const address = assigned.get(name) ?? free.shift();
    if (!address) throw new Error(`The lab is full: ${labNetwork.subnet} holds ${hostAddresses.length} hosts.`);
    assigned.set(name, address);
  }
  return new Map(names.map((name) => [name, assigned.get(name)!]));
}
