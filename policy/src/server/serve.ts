import fs from "node:fs";
import { Server, ServerCredentials, type handleUnaryCall, status } from "@grpc/grpc-js";
import type { Policies, PolicyPackConfig } from "@pulumi/policy";
import { AnalyzerService, type IAnalyzerServer } from "@pulumi/pulumi/proto/analyzer_grpc_pb";
import { AnalyzeRequest, AnalyzerStackConfigureResponse } from "@pulumi/pulumi/proto/analyzer_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import type { Rule } from "../core/rule";
import { analyzeResource, analyzeStack } from "./analyze";
import { describePack } from "./info";
import { Pack } from "./pack";
import { remediate } from "./remediate";

export interface PackArgs {
  name: string;
  rules: readonly Rule[];
  /** Ordinary CrossGuard policies, to run beside the rules. */
  policies?: Policies;
  /** Levels, options and exemptions that apply until a config file or Pulumi Cloud overrides them. */
  config?: PolicyPackConfig;
}

/** The engine's own limit. A whole stack comes in one message. */
const MAX_MESSAGE_BYTES = 400 * 1024 * 1024;

function unary<Request, Response>(
  handle: (request: Request) => Response | Promise<Response>,
  failureCode = status.UNKNOWN,
): handleUnaryCall<Request, Response> {
  return async ({ request }, reply) => {
    try {
      reply(null, await handle(request));
    } catch (error) {
      reply({ code: failureCode, details: error instanceof Error ? error.message : String(error) });
    }
  };
}

/** The engine does without `handshake` and `cancel`. */
function handlersOf(pack: Pack, config?: PolicyPackConfig): Partial<IAnalyzerServer> {
  return {
    getPluginInfo: unary(() => new PluginInfo().setVersion(pack.version)),
    getAnalyzerInfo: unary(() => describePack(pack, config)),
    configure: unary((request) => {
      pack.configure(request);
      // The service takes only an Empty from its own copy of google-protobuf.
      return AnalyzerService.configure.responseDeserialize(Buffer.alloc(0));
    }, status.INVALID_ARGUMENT),
    configureStack: unary((request) => {
      pack.stackTags = new Map(request.getTagsMap().toArray());
      return new AnalyzerStackConfigureResponse();
    }),
    analyze: unary((request) => analyzeResource(pack, request)),
    analyzeStack: unary((request) => analyzeStack(pack, request)),
    remediate: unary((request) => remediate(pack, request)),
  };
}

/** The engine offers every resource for remediation. With nothing to remediate, the request is not even decoded. */
function serviceOf(pack: Pack): typeof AnalyzerService {
  if (pack.policies.some(({ remediateResource }) => remediateResource)) return AnalyzerService;
  const requestDeserialize = (): AnalyzeRequest => new AnalyzeRequest();
  return { ...AnalyzerService, remediate: { ...AnalyzerService.remediate, requestDeserialize } };
}

function packVersion(): string {
  const { version } = JSON.parse(fs.readFileSync("package.json", "utf8")) as { version?: string };
  if (!version) throw new Error("The policy pack's package.json needs a version.");
  return version;
}

/**
 * Starts a policy pack: a server of Pulumi's Analyzer protocol, which prints its port for the engine.
 *
 * `new PolicyPack` does the same, but gives a pack no say in its configuration, throws on an empty asset before any
 * policy runs, and decodes each resource again for every policy.
 */
export function servePack({ name, rules, policies = [], config }: PackArgs): void {
  const pack = new Pack(name, packVersion(), rules, policies);
  const server = new Server({ "grpc.max_receive_message_length": MAX_MESSAGE_BYTES });
  server.addService(serviceOf(pack), handlersOf(pack, config) as IAnalyzerServer);
  server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    process.stdout.write(`${port}\n`);
  });
}
