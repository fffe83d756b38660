import * as pulumi from "@pulumi/pulumi";
import type { ClusterArgs } from "../cluster/args";
import { addonsSchema } from "../plan/addons";
import { parseOrRefuse } from "../plan/problems";
import type { CloudIdentity } from "./identity";
import { cloudProviderObjects } from "./plan/cloud-provider";
import type { Scope } from "./scope";

/** The user's add-ons, with Azure's controllers before the manifests. */
export function withCloudProvider(
  { azure, cluster, group }: Scope,
  given: ClusterArgs["addons"],
  {
    identity,
    subnet,
    securityGroup,
  }: { identity: CloudIdentity["identity"] } & Record<"subnet" | "securityGroup", pulumi.Input<string>>,
): ClusterArgs["addons"] {
  const ids = { tenant: identity.tenantId, client: identity.clientId, group: group.id, subnet, securityGroup };
  const manifests = pulumi.all([pulumi.output<unknown>(given), pulumi.output(ids)]).apply(([own, known]) => {
    const { localStorage, manifests } = parseOrRefuse(addonsSchema, own, ["addons"]);
    const items = cloudProviderObjects({ azure, ids: known, cluster: { ...cluster, hasDefaultClass: localStorage } });
    return [{ apiVersion: "v1", kind: "List", items }, ...manifests];
  });
  // `addons` may be late as a whole, which its type does not say.
  return { ...given, manifests: manifests as never };
}
