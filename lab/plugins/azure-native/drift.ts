// What Azure writes into a resource on account of another. azure-native takes it for a change of inputs at a refresh.
import type { Properties } from "../framework";
import { dataDisksOf } from "./disks";
import { all, type Entry } from "./store";

export function addressDrift({ id }: Entry<"publicAddress">): Properties {
  const gateway = all("natGateway").find(({ inputs }) => inputs.publicIpAddresses.some((own) => own.id === id));
  return gateway ? { natGateway: { id: gateway.id } } : {};
}

export function balancerDrift({ id, inputs }: Entry<"loadBalancer">): Properties {
  const loadBalancerBackendAddresses = all("networkInterface")
    .filter((nic) => nic.inputs.ipConfigurations[0].loadBalancerBackendAddressPools?.[0]?.id.startsWith(`${id}/`))
    .map((nic) => ({ name: `${nic.inputs.networkInterfaceName}primary` }));
  return { backendAddressPools: [{ ...inputs.backendAddressPools[0], loadBalancerBackendAddresses }] };
}

export function machineDrift(vm: Entry<"virtualMachine">): Properties {
  const dataDisks = dataDisksOf(vm);
  return { storageProfile: { ...vm.inputs.storageProfile, ...(dataDisks.length > 0 && { dataDisks }) } };
}
