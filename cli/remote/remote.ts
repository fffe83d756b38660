export interface RunResult {
  exitCode: number;
  stdout: string;
  /** Where the transport keeps it apart from `stdout`. */
  stderr?: string;
}

/** The most that every transport returns from one run: Azure keeps the last 4 KiB. */
export const OUTPUT_LIMIT_BYTES = 4096;

/**
 * Root on one node. A method rejects when the node cannot be reached, with a message for the user.
 *
 * Callers write for the weakest transport, Azure's Run Command: a run takes tens of seconds, waits for the one before
 * it, and its script, settings and output can be read by others. Only `download` and `upload` may carry a secret.
 */
export interface Remote {
  /** Runs Bash text with `settings` as its environment. A script that fails is a result, not a rejection. */
  run(script: string, settings?: Record<string, string>): Promise<RunResult>;
  /** Copies the node's `path` to `localFile`, which gets mode 0600. */
  download(path: string, localFile: string): Promise<void>;
  /** Copies `localFile` to the node's `path`, which gets mode 0600 and appears whole or not at all. */
  upload(path: string, localFile: string): Promise<void>;
  close(): Promise<void>;
}

/** What a failed run said last, for an error message. */
export function lastWords({ exitCode, stdout, stderr }: RunResult): string {
  return (stderr?.trim() || stdout.trim()).split("\n").at(-1) || `exit code ${exitCode}`;
}
