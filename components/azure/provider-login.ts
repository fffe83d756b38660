import * as pulumi from "@pulumi/pulumi";
import { type LoginSettings, loginVariables } from "./remote/login";

/** The login settings of the provider that makes `resource`. Those that come from the environment are read at each use. */
export function loginOf(resource: pulumi.Resource): pulumi.Output<LoginSettings> {
  // An explicit provider has its arguments as outputs, and takes nothing from the config.
  const explicit = resource.getProvider("azure-native:compute:VirtualMachine") as pulumi.Inputs | undefined;
  const config = new pulumi.Config("azure-native");
  const given = Object.keys(loginVariables).map((key) => [key, explicit ? explicit[key] : config.get(key)]);
  return pulumi.secret(Object.fromEntries(given) as LoginSettings);
}
