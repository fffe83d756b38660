import { withRetypedSteps } from "../../cli/report/changes/nodes";

const step = (op, type, name = "cluster-w-1-node") => ({ op, type, name, urn: type, parent: "c", isComponent: false });
const told = (...steps) => withRetypedSteps(steps).map(({ op, type }) => `${op} ${type}`);

test("a step that moves to another type is told as one update", () => {
  expect(told(step("create", "new"), step("delete", "old"))).toEqual(["update new"]);
});

test("the deletion of a Command, or of what is no step, is still told", () => {
  expect(told(step("create", "new"), step("delete", "command:remote:Command"))).toContain(
    "delete command:remote:Command",
  );
  expect(told(step("create", "new", "db"), step("delete", "old", "db"))).toEqual(["create new", "delete old"]);
});
