import { Metadata, status } from "@grpc/grpc-js";
import { ErrorResourceInitFailed } from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import { Any } from "google-protobuf/google/protobuf/any_pb";
import { encode } from "./structs";
import type { Stored } from "./types";

/** Thrown by a create or update that failed but left a resource behind. The engine saves it and retries by update. */
export class PartialFailure extends Error {
  readonly metadata = new Metadata();

  constructor(
    message: string,
    readonly stored: Stored,
  ) {
    super(message);
    const resource = new ErrorResourceInitFailed()
      .setId(stored.id)
      .setInputs(encode(stored.inputs))
      .setProperties(encode(stored.outputs))
      .setReasonsList([message]);
    const detail = new Any();
    detail.pack(resource.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
    const details = new Status().setCode(status.UNKNOWN).setMessage(message).setDetailsList([detail]);
    this.metadata.add("grpc-status-details-bin", Buffer.from(details.serializeBinary()));
  }
}
