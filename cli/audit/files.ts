import fs from "node:fs";
import YAML from "yaml";

/** What copying from a page leaves, for which the parser has no useful name. */
const pastingMarks: [RegExp, string][] = [
  [/^```/, "remove the Markdown fence"],
  [/\u00a0/, "replace the no-break space with a space"],
];

export function readText(file: string): string {
  let text: string;
  try {
    text = fs.readFileSync(file, "utf8");
  } catch (error) {
    throw new Error(`${file} cannot be read (${(error as NodeJS.ErrnoException).code}).`);
  }
  if (text.includes("\0"))
    throw new Error(`${file} is not UTF-8 text. Save it as UTF-8; PowerShell's > writes UTF-16.`);
  return text;
}

/** A map, in YAML or JSON. The parser's own messages quote the text, which may hold a key. */
export function readYamlMap(file: string): Record<string, unknown> {
  const text = readText(file).replace(/\r\n?/g, "\n");
  const document = YAML.parseDocument(text, { merge: true, logLevel: "error" });
  const [error] = document.errors;
  if (error) {
    const line = error.linePos?.[0].line ?? 1;
    const [, pasted] = pastingMarks.find(([mark]) => mark.test(text.split("\n")[line - 1] ?? "")) ?? [];
    const cause = pasted ?? error.code.toLowerCase().replaceAll("_", " ");
    throw new Error(`${file} is not valid YAML at line ${line}: ${cause}.`);
  }
  if (!YAML.isMap(document.contents)) throw new Error(`${file} holds no YAML map. Is it the right file?`);
  try {
    return document.toJS() as Record<string, unknown>;
  } catch {
    throw new Error(`${file} has an alias with no anchor. Quote a value that starts with *.`);
  }
}
