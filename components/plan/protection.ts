import { z } from "zod";
import { flag, text } from "./fields";
import type { Protection } from "./removals";

const worker = text.pipe(
  z
    .string()
    .toLowerCase()
    .regex(/^[a-z0-9][a-z0-9.-]*(@[1-9]\d*)?$/, "Give a worker's name, as the refusal spells it.")
    .overwrite((name) => name.replace(/@1$/, "")),
);

export const protectionShape = {
  protect: flag
    .default(false)
    .describe("Refuses `destroy`, the loss of the last control plane, and the removal of most workers in one `up`."),
  allowWorkerRemoval: z
    .array(worker)
    .default([])
    .describe("With `protect`, the workers that may go when more than half go in one `up`."),
};

/** What is at its default is left out, so that an unprotected cluster's records stay as they were. */
export const declareProtection = (settings: Required<Protection>): Protection => ({
  ...(settings.protect && { protect: true }),
  ...(settings.allowWorkerRemoval.length > 0 && { allowWorkerRemoval: settings.allowWorkerRemoval }),
});
