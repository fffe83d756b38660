import { gzipSync } from "fflate";

function fields(kind: string, values: Record<string, string>): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    if (!/^\w[\w.-]*$/.test(name)) throw new Error(`A step's ${kind} cannot be named ${JSON.stringify(name)}.`);
    if (value.includes("\0")) throw new Error(`The ${kind} ${name} holds a NUL character. Remove it.`);
    return [kind, name, value];
  });
}

/** fflate gives the same bytes on every machine; Node's zlib does not, which would show as a change. */
const compress = (parts: string[]): Buffer =>
  Buffer.from(gzipSync(Buffer.from([...parts, ""].join("\0")), { level: 9, mtime: 0 }));

/**
 * What run-step.sh reads on its standard input: kind, name and value of each setting and file, NUL-separated so that
 * no shell ever parses them, and compressed because state holds it twice.
 */
export function encodePayload(settings: Record<string, string> = {}, files: Record<string, string> = {}): string {
  return compress([...fields("setting", settings), ...fields("file", files), "end"]).toString("base64");
}

/** gunzip reads one gzip stream after another as a single text. */
export function addFiles(payload: string, files: Record<string, string>): string {
  return Buffer.concat([compress(fields("file", files)), Buffer.from(payload, "base64")]).toString("base64");
}
