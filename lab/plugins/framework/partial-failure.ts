import { Metadata, status } from "@grpc/grpc-js";
import { ErrorResourceInitFailed } from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import { Any } from "google-protobuf/google/protobuf/any_pb";
import type { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { encode } from "./structs";
import type { Stored } from "./types";

/** Thrown by a create or update that failed but left a resource behind. The engine saves it and retries by update. */
export class PartialFailure extends Error {
  constructor(
    message: string,
    readonly stored: Stored,
  ) {
    super(message);
  }
}

/** Attaches a partial failure's resource to the error, in the form that the engine looks for. */
export async function reportingPartialFailure<T>(inputs: Struct | undefined, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof PartialFailure)) throw error;
    const { message, stored } = error;
    const resource = new ErrorResourceInitFailed()
      .setId(stored.id)
      .setInputs(encode(stored.inputs, inputs))
      .setProperties(encode(stored.outputs, inputs))
      .setReasonsList([message]);
    const detail = new Any();
    detail.pack(resource.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
    const details = new Status().setCode(status.UNKNOWN).setMessage(message).setDetailsList([detail]);
    const metadata = new Metadata();
    metadata.add("grpc-status-details-bin", Buffer.from(details.serializeBinary()));
    throw Object.assign(error, { metadata });
  }
}
