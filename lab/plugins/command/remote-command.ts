import { randomBytes } from "node:crypto";
import {
  changedKeys,
  failuresOf,
  unknownOutputs,
  type Context,
  type Properties,
  type ResourceType,
} from "../framework";
import { commandSchema, strayFields } from "./inputs";
import { runCommand, type Streams } from "./session";

const streams = ["stdout", "stderr"];
const silence: Streams = { stdout: "", stderr: "" };

export const remoteCommand: ResourceType = {
  check(news) {
    // Naming the property makes the engine print the connection, private key and all, as it does officially.
    const stray = strayFields(news.connection).map((field) => ({
      property: "connection",
      reason: `Unrecognized field '${field}' on 'remote.Connection'`,
    }));
    return { failures: stray.length > 0 ? stray : failuresOf(commandSchema, news) };
  },

  diff({ inputs }, news, _context, reclassified) {
    const changed = [...new Set([...changedKeys(inputs, news), ...reclassified])];
    return { changed, replaces: changed.filter((key) => key === "triggers") };
  },

  async create(inputs, context) {
    const id = context.name + randomBytes(4).toString("hex");
    return { id, outputs: await apply(inputs.create, inputs, silence, context) };
  },

  update({ outputs }, news, context) {
    return apply(news.update ?? news.create, news, streamsOf(outputs), context);
  },

  async delete({ outputs }, context) {
    const inputs = Object.fromEntries(Object.entries(outputs).filter(([key]) => !streams.includes(key)));
    await apply(inputs.delete, inputs, streamsOf(outputs), context);
  },
};

async function apply(command: unknown, inputs: Properties, previous: Streams, context: Context): Promise<Properties> {
  if (context.preview) return { ...inputs, ...unknownOutputs(streams) };
  if (typeof command !== "string") return { ...inputs, ...previous };
  return { ...inputs, ...(await runCommand(command, commandSchema.parse(inputs), previous, context)) };
}

function streamsOf({ stdout = "", stderr = "" }: Properties): Streams {
  return { stdout: String(stdout), stderr: String(stderr) };
}
