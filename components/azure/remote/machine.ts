import { isNotFound, polling, type Vm } from "./client";

/** A VM that Azure has yet to build or to start is not down. */
export async function isDown({ client, group, name }: Vm): Promise<boolean> {
  try {
    const { statuses = [], vmAgent } = await client.virtualMachines.instanceView(group, name);
    const has = (pattern: RegExp): boolean => statuses.some(({ code = "" }) => pattern.test(code));
    const isAgentSilent = vmAgent?.statuses?.some(({ code }) => code === "ProvisioningState/Unavailable") ?? false;
    return has(/^PowerState\/(stopp|deallocat)/) || (has(/^ProvisioningState\/succeeded$/) && isAgentSilent);
  } catch (error) {
    if (isNotFound(error)) return false;
    throw error;
  }
}

export const deleteMachine = ({ client, group, name }: Vm): Promise<void> =>
  client.virtualMachines.beginDeleteAndWait(group, name, polling);
