/** Tells the user about slow work, on stderr so that a command's output stays its own. */
export async function withProgress<T>(what: string, work: () => Promise<T>): Promise<T> {
  const started = Date.now();
  process.stderr.write(`lab: ${what} ...\n`);
  const result = await work();
  process.stderr.write(`lab: ${what}: done in ${((Date.now() - started) / 1000).toFixed(1)} s\n`);
  return result;
}
