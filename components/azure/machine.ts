import * as compute from "@pulumi/azure-native/compute";
import * as network from "@pulumi/azure-native/network";
import type * as pulumi from "@pulumi/pulumi";
import sshpk from "sshpk";
import YAML from "yaml";
import { machineAddress } from "./plan/fleet";
import type { Machine } from "./plan/ledger";
import type { Hardware } from "./plan/turns";
import type { Scope } from "./scope";
import type { SecurityGroup } from "./security-groups";

function imageReference(image: string): object {
  const [publisher, offer, sku, version] = image.split(":");
  return version ? { publisher, offer, sku, version } : { id: image };
}

/** Azure refuses a change to these, or stops the VM for it. The ledger replaces the machine instead. */
const fixed = ["osProfile", "storageProfile", "hardwareProfile", "securityProfile", "zones"];
/** An update of a VM can detach the disks that the driver has attached, so with the driver it gets none. */
const fixedWithDisks = [...fixed, "tags", "diagnosticsProfile", "networkProfile"];

/** Azure demands a key at creation. Nobody has this one's private half, and cloud-init is told not to install it. */
const placeholderKey = (): string =>
  `${sshpk.generatePrivateKey("ed25519").toPublic().toString("ssh").split(" ", 2).join(" ")} discarded`;
const cloudConfig = `#cloud-config\n${YAML.stringify({ allow_public_ssh_keys: false, ssh_pwauth: false })}`;

export interface Attachments {
  subnetId: pulumi.Input<string>;
  securityGroup: SecurityGroup;
  backendPoolId?: pulumi.Input<string>;
  identityId?: pulumi.Input<string>;
  /** Such as the route to its pods. */
  after?: Promise<pulumi.Resource[]>;
}

export function createMachine(
  scope: Scope,
  machine: Machine,
  hardware: Hardware,
  attachments: Attachments,
): compute.VirtualMachine {
  const { name, azure, cluster, place, parent, first } = scope;
  const { subnetId, securityGroup, backendPoolId, identityId, after } = attachments;
  const networkInterface = new network.NetworkInterface(
    `${name}-${machine.name}`,
    {
      ...place,
      networkInterfaceName: machine.name,
      enableIPForwarding: true,
      networkSecurityGroup: { id: securityGroup.id },
      ipConfigurations: [
        {
          name: "primary",
          subnet: { id: subnetId },
          privateIPAllocationMethod: "Static",
          privateIPAddress: machineAddress(cluster.nodeSubnet, machine),
          loadBalancerBackendAddressPools: backendPoolId ? [{ id: backendPoolId }] : undefined,
        },
      ],
    },
    { parent, dependsOn: [...first, securityGroup.complete], deletedWith: scope.group },
  );
  return new compute.VirtualMachine(
    `${name}-${machine.name}`,
    {
      ...place,
      vmName: machine.name,
      zones: machine.zone ? [machine.zone] : undefined,
      identity: identityId ? { type: "UserAssigned", userAssignedIdentities: [identityId] } : undefined,
      hardwareProfile: { vmSize: hardware.size },
      networkProfile: { networkInterfaces: [{ id: networkInterface.id, primary: true }] },
      storageProfile: {
        imageReference: imageReference(hardware.image),
        osDisk: {
          createOption: "FromImage",
          // A control plane's disk holds the CA keys and etcd.
          deleteOption: "Delete",
          caching: "ReadWrite",
          diskSizeGB: Number(hardware.diskGb),
          managedDisk: { storageAccountType: hardware.diskType },
        },
      },
      securityProfile: {
        securityType: "TrustedLaunch",
        uefiSettings: { secureBootEnabled: true, vTpmEnabled: true },
        encryptionAtHost: hardware.encryptionAtHost === "true" || undefined,
      },
      diagnosticsProfile: { bootDiagnostics: { enabled: true } },
      osProfile: {
        computerName: machine.name,
        adminUsername: azure.adminUsername,
        customData: Buffer.from(cloudConfig).toString("base64"),
        allowExtensionOperations: true,
        linuxConfiguration: {
          provisionVMAgent: true,
          disablePasswordAuthentication: true,
          ssh: {
            publicKeys: [{ path: `/home/${azure.adminUsername}/.ssh/authorized_keys`, keyData: placeholderKey() }],
          },
        },
      },
    },
    { parent, dependsOn: after, ignoreChanges: azure.cloudProvider ? fixedWithDisks : fixed },
  );
}
