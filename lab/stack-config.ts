import type { LabHost } from "./hosts/record";
import { labLogin } from "./login";
import { labClusterSettings } from "./settings";
import { defaultKubernetesVersion, type Flavour } from "./versions";

export const labSecretPaths = ["ssh.privateKey"];

export interface LabNode extends LabHost {
  role: "control-plane" | "worker";
}

/** A host whose name ends in cp and a number is a control plane. */
export const labNode = ({ name, address, hostKey }: LabHost): LabNode => ({
  name,
  role: /cp\d+$/.test(name) ? "control-plane" : "worker",
  address,
  hostKey,
});

/** The config of an ordinary SSH stack on these hosts. */
export function labStackConfig(
  hosts: LabHost[],
  flavour: Flavour = {},
): Record<string, unknown> & { nodes: LabNode[] } {
  const { user, privateKey } = labLogin();
  return {
    kubernetesVersion: defaultKubernetesVersion,
    ...labClusterSettings(flavour),
    ssh: { user, privateKey },
    nodes: hosts.map(labNode),
  };
}
