import * as pulumi from "@pulumi/pulumi";

/** Without the setting, a `protect` that the user gave the component as an option is inherited as ever. */
export const protectedIf = (protect: boolean): pulumi.ResourceOptions => (protect ? { protect } : {});

/**
 * Pulumi deletes nothing that a protected resource depends on. So one that depends on all of a component shields the
 * whole, while its parts can still be replaced or dropped one by one. It is there when the setting is off too, or
 * turning that off would be the deletion of a protected resource.
 */
export function shield(name: string, component: pulumi.ComponentResource, protect: boolean): void {
  const opts = { parent: component, dependsOn: protect ? [component] : [], ...protectedIf(protect) };
  new pulumi.ComponentResource("bulkhead:index:Protection", `${name}-protection`, {}, opts);
}
