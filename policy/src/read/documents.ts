import { parseAllDocuments } from "yaml";
import { LimitExceeded, enforce, limits } from "../core/limits";

function parseJson(text: string): unknown[] | undefined {
  try {
    return [JSON.parse(text)];
  } catch {
    return undefined;
  }
}

/** The documents in YAML or JSON text. Templates are seldom valid, so an error costs only the part that has it. */
export function* parseDocuments(text: string): Iterable<unknown> {
  enforce("document", text.length);
  const json = /^\s*[{[]/.test(text) && parseJson(text);
  if (json) return yield* json;
  // The parser searches the document again for each alias.
  enforce("aliases", text.match(/[:,[-] *\*[\w-]+(?=[\s,\]}]|$)/g)?.length ?? 0);
  // The braces of a placeholder would end a flow mapping.
  const yaml = text.replace(/\$\{(\w+)\}/g, "$$$1");
  for (const document of parseAllDocuments(yaml, {
    uniqueKeys: false,
    merge: true,
    logLevel: "silent",
    prettyErrors: false,
  })) {
    if (document.errors.some(({ code }) => code === "RESOURCE_EXHAUSTION")) throw new LimitExceeded("nesting");
    try {
      yield document.toJS({ maxAliasCount: limits.aliases.value });
    } catch (error) {
      if (/alias count/.test((error as Error).message)) throw new LimitExceeded("aliases");
      if ((error as Error).name === "RangeError") throw error;
    }
  }
}
