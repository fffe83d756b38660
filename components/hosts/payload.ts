import { gzipSync } from "fflate";

/**
 * What run-step.sh reads on its standard input: kind, name and value of each setting and file, NUL-separated so that
 * no shell ever parses them, and compressed because state holds it twice. fflate gives the same bytes on every
 * machine; Node's zlib does not, which would show as a change.
 */
export function encodePayload(settings: Record<string, string> = {}, files: Record<string, string> = {}): string {
  const fields = (kind: string, values: Record<string, string>): string[] =>
    Object.entries(values).flatMap(([name, value]) => {
      if (!/^\w[\w.-]*$/.test(name)) throw new Error(`A step's ${kind} cannot be named ${JSON.stringify(name)}.`);
      if (value.includes("\0")) throw new Error(`The ${kind} ${name} holds a NUL character. Remove it.`);
      return [kind, name, value];
    });
  const text = [...fields("setting", settings), ...fields("file", files), "end", ""].join("\0");
  return Buffer.from(gzipSync(Buffer.from(text), { level: 9, mtime: 0 })).toString("base64");
}
