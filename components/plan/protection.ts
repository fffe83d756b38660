import { flag } from "./fields";

export const protectionShape = {
  protect: flag.default(false).describe("Refuses `destroy`, and the removal of the last control plane."),
};
