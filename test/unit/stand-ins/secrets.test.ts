import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { decode, encode } from "../../../lab/plugins/framework/structs";

const secret = (value: any) => ({ "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value });
const inputs = { open: "a", list: ["b", secret("c")], map: { open: "d", key: secret({ deep: secret("e") }) } };
const wire = Struct.fromJavaScript(inputs);

test("a stand-in sees plain values, and what it echoes is secret exactly where it was", () => {
  expect(decode(wire)).toEqual({ open: "a", list: ["b", "c"], map: { open: "d", key: { deep: "e" } } });
  expect(encode({ ...decode(wire), made: "f" }, wire).toJavaScript()).toEqual({ ...inputs, made: "f" });
});

test("a secret stays one when it is changed or moved within its list", () => {
  expect(encode({ list: ["c", "b"], map: { open: "x", key: "y" } }, wire).toJavaScript()).toEqual({
    list: secret(["c", "b"]),
    map: { open: "x", key: secret("y") },
  });
});
