import { type Script, type SyntaxNode, forEachChild, parse } from "unbash";
import { LimitExceeded } from "../core/limits";
import { LruCache } from "../core/lru-cache";

/** The parser reads a substitution only when asked to, and each one keeps its own errors. */
function isValid(node: SyntaxNode): boolean {
  const errors = node.type === "Script" ? (node.errors ?? []) : [];
  if (errors.some(({ message }) => message.endsWith("nesting depth exceeded"))) throw new LimitExceeded("nesting");
  let valid = errors.length === 0;
  forEachChild(node, (child) => (valid &&= isValid(child)));
  return valid;
}

function parseUncached(text: string): Script | undefined {
  const script = parse(text);
  // After an error the tree is only the parser's guess.
  return isValid(script) ? script : undefined;
}

const cache = new LruCache<Script | undefined>();

/** Parses Bash, or returns nothing on a syntax error. */
export function parseShell(text: string): Script | undefined {
  return cache.get(text, () => parseUncached(text));
}
