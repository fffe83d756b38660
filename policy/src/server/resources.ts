/** The engine's resources, as the arguments of CrossGuard policies. Properties are decoded only if they are read. */
import type { PolicyResource, PolicyResourceOptions } from "@pulumi/policy";
import type * as proto from "@pulumi/pulumi/proto/analyzer_pb";
import type { Fields } from "../core/values";
import type { Decode } from "./pack";

type ResourceView = Omit<PolicyResource, "parent" | "dependencies" | "propertyDependencies">;

function optionsOf(options: proto.AnalyzerResourceOptions | undefined): PolicyResourceOptions {
  const timeouts = options?.getCustomtimeouts();
  return {
    protect: options?.getProtect() ?? false,
    ignoreChanges: options?.getIgnorechangesList() ?? [],
    aliases: options?.getAliasesList() ?? [],
    additionalSecretOutputs: options?.getAdditionalsecretoutputsList() ?? [],
    customTimeouts: {
      createSeconds: timeouts?.getCreate() ?? 0,
      updateSeconds: timeouts?.getUpdate() ?? 0,
      deleteSeconds: timeouts?.getDelete() ?? 0,
    },
    ...(options?.getDeletebeforereplacedefined() && { deleteBeforeReplace: options.getDeletebeforereplace() }),
    ...(options?.getParent() && { parent: options.getParent() }),
  };
}

function basicsOf(
  message: proto.AnalyzeRequest | proto.AnalyzerResource | proto.AnalyzerProviderResource,
  decode: Decode,
): Pick<PolicyResource, "type" | "name" | "urn" | "props"> {
  let props: Fields | undefined;
  return {
    type: message.getType(),
    name: message.getName(),
    urn: message.getUrn(),
    get props() {
      return (props ??= decode(message.getProperties()));
    },
    set props(value) {
      props = value;
    },
  };
}

function isOfClass(type: string, resourceClass: object): boolean {
  const known = resourceClass as { __pulumiType?: string; isInstance?(value: object): boolean };
  return known.__pulumiType ? known.__pulumiType === type : known.isInstance?.({ __pulumiType: type }) === true;
}

export function resourceOf(message: proto.AnalyzeRequest | proto.AnalyzerResource, decode: Decode): ResourceView {
  const resource = basicsOf(message, decode);
  const provider = message.getProvider();
  const isType = (resourceClass: object): boolean => isOfClass(resource.type, resourceClass);
  const asType = (resourceClass: object): unknown => (isType(resourceClass) ? resource.props : undefined);
  return Object.assign(resource, {
    opts: optionsOf(message.getOptions()),
    provider: provider && basicsOf(provider, decode),
    isType,
    asType: asType as PolicyResource["asType"],
  });
}

export function stackOf(messages: proto.AnalyzerResource[], decode: Decode): PolicyResource[] {
  const resources: PolicyResource[] = messages.map((message) =>
    Object.assign(resourceOf(message, decode), { dependencies: [], propertyDependencies: {} }),
  );
  const byUrn = new Map(resources.map((resource) => [resource.urn, resource]));
  const resolve = (urns: string[]): PolicyResource[] => urns.flatMap((urn) => byUrn.get(urn) ?? []);
  messages.forEach((message, index) => {
    const resource = resources[index]!;
    resource.parent = byUrn.get(message.getParent());
    resource.dependencies = resolve(message.getDependenciesList());
    message.getPropertydependenciesMap().forEach((sources, property) => {
      resource.propertyDependencies[property] = resolve(sources.getUrnsList());
    });
  });
  return resources;
}
