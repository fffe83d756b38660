import fs from "node:fs";
import path from "node:path";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Lends `work` a private folder under `parent`, and removes it afterwards, also on Ctrl-C: it holds a cluster's data. */
export async function withScratchFolder<T>(parent: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(path.join(parent, ".bulkhead-"));
  const remove = (): void => {
    for (const signal of signals) process.off(signal, interrupted);
    fs.rmSync(folder, { recursive: true, force: true });
  };
  const interrupted = (signal: NodeJS.Signals): void => {
    remove();
    process.kill(process.pid, signal);
  };
  for (const signal of signals) process.on(signal, interrupted);
  try {
    return await work(folder);
  } finally {
    remove();
  }
}
