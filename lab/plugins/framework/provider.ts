import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import type { Struct } from "google-protobuf/google/protobuf/struct_pb";
import path from "node:path";
import { Log } from "./engine-log";
import { serve, unary } from "./grpc";
import { enterLab } from "./lab-only";
import { reportingPartialFailure } from "./partial-failure";
import { decode, encode, reclassified } from "./structs";
import type { Context, Diff, Provider, ResourceType, Stored } from "./types";
import { changedKeys, notImplemented, type Failure, type Properties } from "./values";

/** Speaks Pulumi's provider protocol on behalf of `provider`, until the engine ends the process. */
export function serveProvider(provider: Provider): void {
  enterLab();
  const cancellation = new AbortController();

  const onResource = <Request extends { getUrn(): string; getPreview?(): boolean }, Response>(
    handle: (resource: ResourceType, request: Request, context: Context) => Promise<Response>,
  ): ReturnType<typeof unary<Request, Response>> =>
    unary(async (request: Request) => {
      const urn = request.getUrn();
      const [, , types = "", ...name] = urn.split("::");
      const type = types.split("$").at(-1)!;
      const resource = provider.resource(type);
      if (resource === undefined) throw new Error(notImplemented(type));
      const log = new Log(urn);
      const preview = request.getPreview?.() ?? false;
      const context = { urn, type, name: name.join("::"), preview, log, signal: cancellation.signal };
      return handle(resource, request, context).finally(() => log.flush());
    });

  serve(ResourceProviderService, {
    getPluginInfo: unary(() => new PluginInfo().setVersion(installedVersion())),
    cancel: unary(() => {
      cancellation.abort();
      return new Empty();
    }),

    checkConfig: unary((request: rpc.CheckRequest) => {
      const config = settings(request.getNews());
      const failures = provider.checkConfig?.(config) ?? Object.keys(config).map(refuseSetting);
      return new rpc.CheckResponse().setInputs(request.getNews()).setFailuresList(failures.map(encodeFailure));
    }),
    diffConfig: unary((request: rpc.DiffRequest) => {
      const [olds, news] = [settings(request.getOldInputs() ?? request.getOlds()), settings(request.getNews())];
      return encodeDiff(provider.diffConfig?.(olds, news) ?? { changed: changedKeys(olds, news) }, olds, news);
    }),
    configure: unary(async (request: rpc.ConfigureRequest) => {
      await provider.configure?.(settings(request.getArgs()));
      return new rpc.ConfigureResponse().setSupportspreview(true).setAcceptsecrets(true);
    }),
    invoke: unary(async (request: rpc.InvokeRequest) => {
      const call = provider.functions?.[request.getTok()];
      if (call === undefined) throw new Error(notImplemented(request.getTok()));
      return new rpc.InvokeResponse().setReturn(encode(await call(decode(request.getArgs()))));
    }),

    check: onResource(async (resource, request: rpc.CheckRequest, context) => {
      const news = decode(request.getNews());
      const { inputs = news, failures } = await resource.check(news, decode(request.getOlds()), context);
      return new rpc.CheckResponse()
        .setInputs(encode(inputs, request.getNews()))
        .setFailuresList(failures.map(encodeFailure));
    }),
    diff: onResource(async (resource, request: rpc.DiffRequest, context) => {
      const old = stored(request.getId(), request.getOldInputs(), request.getOlds());
      const news = decode(request.getNews());
      const secrecy = reclassified(request.getOldInputs(), request.getNews());
      return encodeDiff(await resource.diff(old, news, context, secrecy), old.inputs, news);
    }),
    create: onResource(async (resource, request: rpc.CreateRequest, context) => {
      const inputs = request.getProperties();
      const { id, outputs } = await reportingPartialFailure(inputs, () => resource.create(decode(inputs), context));
      return new rpc.CreateResponse().setId(context.preview ? "" : id).setProperties(encode(outputs, inputs));
    }),
    update: onResource(async (resource, request: rpc.UpdateRequest, context) => {
      const old = stored(request.getId(), request.getOldInputs(), request.getOlds());
      const news = request.getNews();
      const outputs = await reportingPartialFailure(news, () => resource.update(old, decode(news), context));
      return new rpc.UpdateResponse().setProperties(encode(outputs, news));
    }),
    delete: onResource(async (resource, request: rpc.DeleteRequest, context) => {
      await resource.delete?.(stored(request.getId(), request.getOldInputs(), request.getProperties()), context);
      return new Empty();
    }),
    read: onResource(async (resource, request: rpc.ReadRequest, context) => {
      const old = stored(request.getId(), request.getInputs(), request.getProperties());
      if (Object.keys(old.inputs).length === 0) throw new Error(notImplemented("importing or getting a resource"));
      const live = resource.read ? await resource.read(old, context) : old;
      if (live === undefined) return new rpc.ReadResponse();
      return new rpc.ReadResponse()
        .setId(live.id)
        .setInputs(encode(live.inputs, request.getInputs()))
        .setProperties(encode(live.outputs, request.getProperties()));
    }),
  });
}

/** The launcher's folder is named like resource-tls-v5.6.1, after the SDK that the stand-in serves. */
function installedVersion(): string {
  return /-v(\d.*)$/.exec(path.basename(path.dirname(process.argv[1] ?? "")))?.[1] ?? "";
}

function stored(id: string, inputs: Struct | undefined, outputs: Struct | undefined): Stored {
  return { id, inputs: decode(inputs), outputs: decode(outputs) };
}

/** A provider's own settings, without the engine's. */
function settings(struct: Struct | undefined): Properties {
  const isOwn = ([key]: [string, unknown]): boolean => !/^(version|pluginDownloadURL|__.*)$/.test(key);
  return Object.fromEntries(Object.entries(decode(struct)).filter(isOwn));
}

function refuseSetting(key: string): Failure {
  return { reason: notImplemented(`the provider setting ${key}`) };
}

function encodeFailure({ property = "", reason }: Failure): rpc.CheckFailure {
  return new rpc.CheckFailure().setProperty(property).setReason(reason);
}

function encodeDiff(diff: Diff, olds: Properties, news: Properties): rpc.DiffResponse {
  const { changed, replaces = [], deleteBeforeReplace = false } = diff;
  const { Kind } = rpc.PropertyDiff;
  const response = new rpc.DiffResponse()
    .setChanges(changed.length > 0 ? rpc.DiffResponse.DiffChanges.DIFF_SOME : rpc.DiffResponse.DiffChanges.DIFF_NONE)
    .setDiffsList(changed)
    .setReplacesList(replaces)
    .setDeletebeforereplace(deleteBeforeReplace)
    .setHasdetaileddiff(true);
  for (const key of changed) {
    const [inPlace, replacing] =
      key in olds === key in news
        ? [Kind.UPDATE, Kind.UPDATE_REPLACE]
        : key in news
          ? [Kind.ADD, Kind.ADD_REPLACE]
          : [Kind.DELETE, Kind.DELETE_REPLACE];
    const change = new rpc.PropertyDiff().setKind(replaces.includes(key) ? replacing : inPlace);
    response.getDetaileddiffMap().set(key, change.setInputdiff(key in olds || key in news));
  }
  return response;
}
