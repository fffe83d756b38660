import { ApiError } from "./api";

/** Why something could not be observed, and what would let it be. A check that needs it is not run. */
export class Gap extends Error {
  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

export type Observed<T> = T | Gap;

export function need<T>(observed: Observed<T>): T {
  if (observed instanceof Gap) throw observed;
  return observed;
}

export const ifSeen = <T>(observed: Observed<T>): T | undefined => (observed instanceof Gap ? undefined : observed);

/** `action` is the right that the call needs, such as "list pods". */
export async function attempt<T>(action: string, call: Promise<T>): Promise<Observed<T>> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 403
      ? new Gap(`this account may not ${action}`, "docs/audit.md says what each right gives away, and what it shows.")
      : new Gap(`could not ${action}: ${error.message}`, "Try the same with kubectl, or raise --timeout.");
  }
}
