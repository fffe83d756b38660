/**
 * What run-step.sh reads on its standard input: a line for each setting and file. Values are encoded, so no shell
 * ever parses them. The last line shows that nothing was cut off.
 */
export function encodePayload(settings: Record<string, string> = {}, files: Record<string, string> = {}): string {
  const lines = (kind: string, values: Record<string, string>): string[] =>
    Object.entries(values).map(([name, value]) => {
      if (!/^\w[\w.-]*$/.test(name)) throw new Error(`A step's ${kind} cannot be named ${JSON.stringify(name)}.`);
      return `${kind} ${name} ${Buffer.from(value).toString("base64")}\n`;
    });
  return [...lines("setting", settings), ...lines("file", files), "end\n"].join("");
}
