import { requireRecord } from "./hosts/record";
import { labLogin } from "./login";

export interface LabSshHost {
  address: string;
  hostKey: string;
  user: string;
  privateKey: string;
}

/** The arguments of an `SshHost` for a host that `bulkhead lab up` has made. */
export function labSshHost(name: string): LabSshHost {
  const { address, hostKey } = requireRecord(name);
  const { user, privateKey } = labLogin();
  return { address, hostKey, user, privateKey };
}
