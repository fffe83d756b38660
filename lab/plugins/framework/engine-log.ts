import { credentials } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";

/** The engine passes its address last, after any flags. */
export const engineAddress: string = process.argv.at(-1) ?? "";

let engine: EngineClient | undefined;

/** Messages about one resource. They reach the engine in order. */
export class Log {
  private sent: Promise<unknown> = Promise.resolve();

  constructor(private readonly urn: string) {}

  /** Shown while the operation runs, and left out of the summary. */
  status(message: string): void {
    this.send(new LogRequest().setSeverity(LogSeverity.INFO).setEphemeral(true).setMessage(message));
  }

  warn(message: string): void {
    this.send(new LogRequest().setSeverity(LogSeverity.WARNING).setMessage(message));
  }

  error(message: string): void {
    this.send(new LogRequest().setSeverity(LogSeverity.ERROR).setMessage(message));
  }

  async flush(): Promise<void> {
    await this.sent;
  }

  private send(request: LogRequest): void {
    const client = (engine ??= new EngineClient(engineAddress, credentials.createInsecure(), {
      "grpc.enable_http_proxy": 0,
    }));
    this.sent = this.sent.then(() => new Promise((done) => client.log(request.setUrn(this.urn), done)));
  }
}
