import type { Changes } from "./changes";
import type { Finding } from "./findings";

export interface Report {
  stack?: string;
  /** Previewed with no state, so its changes are not those that `up` would make. */
  throwaway: boolean;
  passed: boolean;
  errors: string[];
  warnings: string[];
  changes: Changes;
  findings: Finding[];
}
