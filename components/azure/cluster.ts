import * as resources from "@pulumi/azure-native/resources";
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "../cluster";
import type { ClusterArgs } from "../cluster/args";
import { lateKeys, withStackConfig } from "../cluster/check-args";
import { splitLate } from "../cluster/late";
import { configSecrets } from "../cluster/listing";
import { shield } from "../cluster/protection";
import { keepRecord } from "../cluster/record";
import { fleetRequest, settingsOnAzure, type SubnetSettings } from "./plan/fleet";
import { type Fleet, type FleetRequest, type Machine, reviewFleet } from "./plan/ledger";
import { azureProblems } from "./plan/problems";
import { type AzureSettingsInput, azureSettingsSchema } from "./plan/settings";
import { listSettings } from "../plan/listing";
import { parseOrRefuse, refuse } from "../plan/problems";
import { clusterSettingsSchema } from "../plan/settings";
import { createBalancer } from "./balancer";
import { createFleet } from "./fleet";
import { createNetwork } from "./network";
import type { Scope } from "./scope";
import { createTransferAccount } from "./transfer";

export interface AzureClusterArgs extends Omit<ClusterArgs, "nodes" | "externalAddress"> {
  azure: AzureSettingsInput;
}

const argsSchema = clusterSettingsSchema.extend({ azure: azureSettingsSchema });

/** A `Cluster` on new Azure VMs, with the network that it needs. */
export class AzureCluster extends pulumi.ComponentResource {
  cluster!: Cluster;
  resourceGroupName!: pulumi.Output<string>;
  subnetId!: pulumi.Output<string>;
  /** The load balancer's address. */
  apiAddress!: pulumi.Output<string>;
  /** Where the nodes' traffic to the internet comes from, unless the subnet is yours. */
  egressAddress?: pulumi.Output<string>;

  /** Asynchronous because the machines' names come from the last `up`, and Pulumi needs them as plain text. */
  static async create(
    name: string,
    { ca, ...args }: AzureClusterArgs,
    opts?: pulumi.ComponentResourceOptions,
  ): Promise<AzureCluster> {
    // The balancer is Azure's own, so an endpoint is refused whatever it is.
    const { early, late } = splitLate(
      withStackConfig(args),
      lateKeys.filter((key) => key !== "controlPlaneEndpoint"),
    );
    const { azure, ...settings } = parseOrRefuse(argsSchema, early);
    refuse(azureProblems(azure, settings));
    const cluster = settingsOnAzure(settings as SubnetSettings, azure);

    const parent = new AzureCluster("bulkhead:azure:AzureCluster", name, {}, opts);
    const ledger = keepRecord<FleetRequest, Fleet>(
      `${name}-machines`,
      {
        declared: {
          ...fleetRequest(azure, cluster),
          ...("authorizedKeys" in late && { keyCounts: undefined }),
          settings: listSettings({ azure }, configSecrets()),
        },
        review: reviewFleet,
        fields: ["machines"],
      },
      { parent },
    );
    const machines = await new Promise<Machine[]>((resolve) => ledger.machines.apply(resolve));

    const { resourceGroupName, location, tags } = azure;
    const group = new resources.ResourceGroup(
      name,
      { resourceGroupName, location, tags },
      { parent, dependsOn: ledger },
    );
    parent.build({ name, azure, cluster, parent, place: { resourceGroupName: group.name, location, tags } }, machines, {
      ...late,
      ca,
    });
    return parent;
  }

  private constructor(...args: ConstructorParameters<typeof pulumi.ComponentResource>) {
    super(...args);
  }

  private build(scope: Scope, machines: Machine[], given: Partial<ClusterArgs>): void {
    const network = createNetwork(scope);
    const balancer = createBalancer(scope, network);
    const nodes = createFleet(scope, machines, { network, balancer, transferAccountId: createTransferAccount(scope) });
    const { authorizedKeys: always } = scope.cluster;
    const authorizedKeys = given.authorizedKeys
      ? pulumi.output(given.authorizedKeys).apply((own) => ({ ...always, ...own }))
      : always;
    this.cluster = new Cluster(
      scope.name,
      { ...scope.cluster, ...given, authorizedKeys, nodes, externalAddress: balancer.address },
      { parent: this },
    );
    this.resourceGroupName = scope.place.resourceGroupName;
    this.subnetId = network.subnetId;
    this.apiAddress = pulumi.output(balancer.address);
    this.egressAddress = network.egressAddress;
    shield(`${scope.name}-azure`, this, scope.cluster.protect);
    this.registerOutputs({});
  }
}
