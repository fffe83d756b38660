export interface RunResult {
  exitCode: number;
  /** A transport may drop the start of a long output, but keeps at least its last 4 KiB. */
  stdout: string;
  /** Where the transport keeps it apart from `stdout`. */
  stderr?: string;
}

/**
 * Root on one node, for the `bulkhead` command. A method rejects when the node cannot be reached, with a message for
 * the user.
 *
 * Callers allow for a slow and open transport: a run may take tens of seconds and wait for the one before it, and others
 * may read its script, settings and output. Only `download` and `upload` may carry a secret.
 */
export interface Remote {
  /** Runs Bash text with `settings` as its environment. A script that fails is a result, not a rejection. */
  run(script: string, settings?: Record<string, string>): Promise<RunResult>;
  /** Copies the node's `path` to `localFile`, which gets mode 0600. */
  download(path: string, localFile: string): Promise<void>;
  /** Copies `localFile` to the node's `path`, which gets mode 0600 and appears whole or not at all. */
  upload(path: string, localFile: string): Promise<void>;
  /** Always called last, and on a timeout while a run is still going. */
  close(): Promise<void>;
}

/** The last line that a failed run printed, for an error message. */
export function failureReason({ exitCode, stdout, stderr }: RunResult): string {
  return (stderr?.trim() || stdout.trim()).split("\n").at(-1) || `exit code ${exitCode}`;
}
