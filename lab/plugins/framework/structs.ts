import { Struct, type JavaScriptValue } from "google-protobuf/google/protobuf/struct_pb";
import type { Properties } from "./values";

export function decode(struct: Struct | undefined): Properties {
  return struct?.toJavaScript() ?? {};
}

/** The trip through JSON drops undefined values, which a Struct cannot hold. */
export function encode(properties: Properties): Struct {
  return Struct.fromJavaScript(JSON.parse(JSON.stringify(properties)) as Record<string, JavaScriptValue>);
}
