// Runs in Pulumi's dynamic provider, where the SDK's own log knows no engine and what is printed lands in the summary.
import { createRequire } from "node:module";
import type * as Grpc from "@grpc/grpc-js";
import type * as Service from "@pulumi/pulumi/proto/engine_grpc_pb";
import type * as Messages from "@pulumi/pulumi/proto/engine_pb";

let engine: Service.EngineClient | undefined;

/** Shows a line beside a resource while it is at work. No step depends on that, so nothing here may fail one. */
export function showStatus(urn: string | undefined, line: string): void {
  // The engine passes its address last.
  const address = process.argv.at(-1) ?? "";
  if (!urn || !/^127\.0\.0\.1:\d+$/.test(address)) return;
  try {
    // A client takes credentials only from the copy of gRPC that it was made with.
    const fromSdk = createRequire(require.resolve("@pulumi/pulumi"));
    const { credentials } = fromSdk("@grpc/grpc-js") as typeof Grpc;
    const { EngineClient } = fromSdk("./proto/engine_grpc_pb") as typeof Service;
    const { LogRequest, LogSeverity } = fromSdk("./proto/engine_pb") as typeof Messages;
    engine ??= new EngineClient(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
    const request = new LogRequest().setUrn(urn).setSeverity(LogSeverity.INFO).setEphemeral(true).setMessage(line);
    engine.log(request, () => undefined);
  } catch {
    // A later SDK may keep these elsewhere.
  }
}
