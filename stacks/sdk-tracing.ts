import * as pulumi from "@pulumi/pulumi";

/** Pulumi's SDK traces itself whether or not anyone looks, and has no setting to stop that. Errors keep their messages. */
export function silenceSdkTracing(): void {
  // It formats a stack trace for each of its promises, and stores one in state with each resource.
  Error.stackTraceLimit = 0;
  Error.prepareStackTrace = String;
  // It sends the engine three debug lines for each resource, in a call each, and the engine drops them.
  Reflect.set(pulumi.log, "debug", () => Promise.resolve());
}
