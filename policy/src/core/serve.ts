import { createRequire } from "node:module";
import type * as Grpc from "@grpc/grpc-js";
import { type Policies, PolicyPack, type PolicyPackConfig } from "@pulumi/policy";
import {
  type AnalyzeRequest,
  type AnalyzeStackRequest,
  type ConfigureAnalyzerRequest,
  RemediateResponse,
} from "@pulumi/pulumi/proto/analyzer_pb";
import { specialAssetSig, specialSigKey } from "@pulumi/pulumi/runtime/rpc";
import { limits } from "./limits";
import { parseOptions } from "./options";
import { toPolicies } from "./policies";
import type { Rule } from "./rule";
import { type Fields, isFields } from "./values";

export interface PackArgs {
  name: string;
  rules: readonly Rule[];
  /** Ordinary CrossGuard policies, to run beside the rules. */
  policies?: Policies;
  /** Levels, options and exemptions that apply until a config file or Pulumi Cloud overrides them. */
  config?: PolicyPackConfig;
}

type Handler<Request> = Grpc.handleUnaryCall<Request, unknown>;

type Analyzed = Pick<AnalyzeRequest, "getProperties" | "getProvider">;

interface Handlers {
  configure: Handler<ConfigureAnalyzerRequest>;
  analyze: Handler<AnalyzeRequest>;
  remediate: Handler<AnalyzeRequest>;
  analyzeStack: Handler<AnalyzeStackRequest>;
}

/** The engine and the SDK both let a misspelt rule or option pass in silence. */
function configErrors(request: ConfigureAnalyzerRequest, { rules, policies = [] }: PackArgs): string[] {
  const errors: string[] = [];
  const names = [...rules, ...policies].map(({ name }) => name);
  request.getPolicyconfigMap().forEach((config, name) => {
    const options = config.getProperties()?.toJavaScript() ?? {};
    const rule = rules.find((candidate) => candidate.name === name);
    try {
      if (rule) parseOptions(rule, options);
      else if (name === "all" && Object.keys(options).length > 0) errors.push("all: It takes only a level.");
      else if (name !== "all" && !names.includes(name))
        errors.push(`${name}: No rule has this name. The rules are ${names.join(", ")}.`);
    } catch (error) {
      errors.push((error as Error).message);
    }
  });
  return errors;
}

/** The SDK throws on an empty asset before any policy runs, and recurses without a limit. */
function defused(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  // Twice the limit, since each secret adds a level that the rules do not see.
  if (depth > 2 * limits.nesting.value + 2) return {};
  if (!isFields(value)) return (value as unknown[]).map((member) => defused(member, depth + 1));
  if (value[specialSigKey] === specialAssetSig && !value.text && !value.path && !value.uri)
    return { ...value, text: "\n" };
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, defused(member, depth + 1)]));
}

/** Also spares the SDK from converting the same properties again for each policy. */
function defuse(resource?: Pick<Analyzed, "getProperties">): void {
  const properties: { toJavaScript(): Fields } | undefined = resource?.getProperties();
  if (!properties) return;
  const plain = defused(properties.toJavaScript(), 0) as Fields;
  properties.toJavaScript = () => plain;
}

function guarded(handlers: Handlers, args: PackArgs): Handlers {
  const defusing =
    <Request>(handler: Handler<Request>, resources: (request: Request) => Analyzed[]) =>
    (...[call, reply]: Parameters<Handler<Request>>): void => {
      for (const resource of resources(call.request)) [resource, resource.getProvider()].forEach(defuse);
      handler(call, reply);
    };
  return {
    ...handlers,
    analyze: defusing(handlers.analyze, (request) => [request]),
    // The engine asks about every resource, and no rule remediates.
    remediate: args.policies
      ? defusing(handlers.remediate, (request) => [request])
      : (_, reply) => reply(null, new RemediateResponse()),
    analyzeStack: defusing(handlers.analyzeStack, (request) => request.getResourcesList()),
    configure(call, reply) {
      const errors = configErrors(call.request, args);
      if (errors.length > 0) reply(new Error(`The policy configuration is wrong.\n${errors.join("\n")}`));
      else handlers.configure(call, reply);
    },
  };
}

/** Starts a policy pack, as `new PolicyPack` does, with guards in front of the SDK's request handlers. */
export function servePack(args: PackArgs): void {
  // The SDK has no hook for this, so its handlers are caught as it registers them.
  const { Server } = createRequire(require.resolve("@pulumi/policy"))("@grpc/grpc-js") as typeof Grpc;
  const { addService } = Server.prototype;
  Server.prototype.addService = function (service, handlers) {
    addService.call(this, service, { ...guarded(handlers as unknown as Handlers, args) });
  };
  try {
    new PolicyPack(args.name, { policies: [...toPolicies(args.rules), ...(args.policies ?? [])] }, args.config);
  } finally {
    Server.prototype.addService = addService;
  }
}
