import type { ZodType } from "zod";
import { changedKeys, failuresOf, unknown, unknownOutputs, type Properties, type ResourceType } from "../framework";

interface Recipe<Inputs> {
  schema: ZodType<Inputs>;
  /** Shown among the outputs when the input is left out. */
  defaults?: Properties;
  /** The outputs that a preview cannot know. */
  computed: string[];
  generate(inputs: Inputs): Promise<{ id: string; outputs: Properties }>;
}

/** Upstream replaces on a changed PEM input only if the old one looked like this. Otherwise it keeps the old result. */
const strictPem = /^-----BEGIN [A-Za-z ]+-----\n(.+\n)+-----END [A-Za-z ]+-----\n?$/;

/** Every tls resource is made once, lives only in the state, and is made anew when its inputs change. */
export function generated<Inputs>({ schema, defaults, computed, generate }: Recipe<Inputs>): ResourceType {
  const withDefaults = (inputs: Properties): Properties => ({ ...defaults, ...inputs });
  return {
    check: (news) => ({ failures: failuresOf(schema, news) }),

    diff({ inputs, outputs }, news) {
      const changed = changedKeys(withDefaults(inputs), withDefaults(news));
      const replaces = changed.filter((key) =>
        key.endsWith("Pem") ? strictPem.test(String(inputs[key])) : key !== "earlyRenewalHours",
      );
      const renewal = isDueForRenewal({ ...outputs, ...withDefaults(news) }) ? ["readyForRenewal"] : [];
      return { changed: [...changed, ...renewal], replaces: [...replaces, ...renewal] };
    },

    async create(inputs, { preview }) {
      const { id, outputs } = preview
        ? { id: "", outputs: unknownOutputs(computed) }
        : await generate(schema.parse(withDefaults(inputs)));
      return { id, outputs: withRenewalFlag({ ...withDefaults(inputs), ...outputs }) };
    },

    update: ({ outputs }, news) => ({ ...outputs, ...withDefaults(news) }),

    read: (stored) => ({ ...stored, outputs: withRenewalFlag(stored.outputs) }),
  };
}

function withRenewalFlag(outputs: Properties): Properties {
  return isDueForRenewal(outputs) ? { ...outputs, readyForRenewal: true } : outputs;
}

/** Decided by every diff, so neither a refresh nor `ignoreChanges` has a say. */
function isDueForRenewal({ validityEndTime, earlyRenewalHours }: Properties): boolean {
  if (typeof validityEndTime !== "string") return false;
  const early = earlyRenewalHours === unknown ? 0 : Number(earlyRenewalHours);
  return Date.now() >= Date.parse(validityEndTime) - early * 3_600_000;
}
