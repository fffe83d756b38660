import type { HostAccess } from "../plan/inventory";
import type { Remote } from "./remote";

/** What the `bulkhead` command needs for all hosts whose `access.kind` is the same. */
export interface HostKind<Access extends HostAccess = HostAccess> {
  /** Takes what the `Host` gave as its `access`. It dials nothing: the first call on the result does. */
  connect(access: Access): Remote;
  /** For a platform that keeps a copy of what steps are sent. `verify` reports it under `bootstrap-files`. */
  retention?: RetentionCheck;
  /** Asks the platform what it still holds of steps that have ended, and names each. Any fails `bootstrap-files`. */
  leftovers?(access: Access): Promise<string[]>;
}

export interface RetentionCheck {
  /** Bash text that runs as root and prints one short line. If it fails, the check is reported as not run. */
  probe: string;
  judge(printed: string): { status: "pass" | "warn" | "fail"; detail: string };
}
