import * as compute from "@pulumi/azure-native/compute";
import * as network from "@pulumi/azure-native/network";
import type * as pulumi from "@pulumi/pulumi";
import sshpk from "sshpk";
import YAML from "yaml";
import { machineAddress } from "./plan/fleet";
import type { Machine } from "./plan/ledger";
import type { AzurePool } from "./plan/settings";
import type { Scope } from "./scope";

const ubuntu = { publisher: "Canonical", offer: "ubuntu-24_04-lts", sku: "server", version: "latest" };

/** Azure demands a key at creation. Nobody has this one's private half, and cloud-init is told not to install it. */
const placeholderKey = (): string =>
  `${sshpk.generatePrivateKey("ed25519").toPublic().toString("ssh").split(" ", 2).join(" ")} discarded`;
const cloudConfig = `#cloud-config\n${YAML.stringify({ allow_public_ssh_keys: false, ssh_pwauth: false })}`;

export interface Attachments {
  subnetId: pulumi.Input<string>;
  securityGroupId: pulumi.Input<string>;
  backendPoolId?: pulumi.Input<string>;
  /** The route to its pods. */
  route?: pulumi.Resource;
}

export function createMachine(
  scope: Scope,
  machine: Machine,
  pool: AzurePool,
  attachments: Attachments,
): compute.VirtualMachine {
  const { name, azure, cluster, place, parent } = scope;
  const { subnetId, securityGroupId, backendPoolId, route } = attachments;
  const networkInterface = new network.NetworkInterface(
    `${name}-${machine.name}`,
    {
      ...place,
      networkInterfaceName: machine.name,
      enableIPForwarding: true,
      networkSecurityGroup: { id: securityGroupId },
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
    { parent },
  );
  return new compute.VirtualMachine(
    `${name}-${machine.name}`,
    {
      ...place,
      vmName: machine.name,
      zones: machine.zone ? [machine.zone] : undefined,
      hardwareProfile: { vmSize: pool.size },
      networkProfile: { networkInterfaces: [{ id: networkInterface.id, primary: true }] },
      storageProfile: {
        imageReference: ubuntu,
        osDisk: {
          createOption: "FromImage",
          // A control plane's disk holds the CA keys and etcd.
          deleteOption: "Delete",
          caching: "ReadWrite",
          diskSizeGB: pool.diskGb,
          managedDisk: { storageAccountType: pool.diskType },
        },
      },
      securityProfile: {
        securityType: "TrustedLaunch",
        uefiSettings: { secureBootEnabled: true, vTpmEnabled: true },
        encryptionAtHost: pool.encryptionAtHost || undefined,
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
    {
      parent,
      dependsOn: route,
      // Azure refuses a change to these, or stops the VM for it. The ledger tells the user; this holds without a preview.
      ignoreChanges: ["osProfile", "storageProfile", "hardwareProfile", "securityProfile", "zones"],
    },
  );
}
