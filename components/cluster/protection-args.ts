import type { Flag } from "./setting-args";

export interface ProtectionArgs {
  /**
   * Refuses `destroy`, the loss of the last control plane, and the removal of more than half of the workers in one `up`.
   * An `up` with false lifts it. See docs/protection.md.
   */
  protect?: Flag;
  /** With `protect`, the workers that may go when more than half go in one `up`. The refusal gives the list. */
  allowWorkerRemoval?: string[];
}
