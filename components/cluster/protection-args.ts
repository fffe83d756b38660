import type { Flag } from "./setting-args";

export interface ProtectionArgs {
  /** Refuses `destroy`, and the removal of the last control plane. */
  protect?: Flag;
}
