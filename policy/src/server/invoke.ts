import type { StackValidationArgs } from "@pulumi/policy";
import { PolicyNotApplicable } from "@pulumi/pulumi/proto/analyzer_pb";
import { type Pack, type ServedPolicy, loadSdk } from "./pack";

/** The arguments that every kind of policy gets. */
export type CommonArgs = Omit<StackValidationArgs, "resources">;

/** Why a policy stopped early, if it did. */
export interface Outcome {
  notApplicable?: PolicyNotApplicable;
  /** It read a value that the preview does not know. This tells the user so. */
  unknown?: string;
}

class NotApplicable extends Error {}

function notApplicable(reason?: string): never {
  throw new NotApplicable(reason);
}

/** Calls one of a policy's functions. Any other error than those of an `Outcome` fails the request. */
export async function invoke(pack: Pack, policy: ServedPolicy, call: (args: CommonArgs) => unknown): Promise<Outcome> {
  try {
    await call({ stackTags: pack.stackTags, getConfig: <T>() => pack.optionsOf(policy) as T, notApplicable });
    return {};
  } catch (error) {
    if (error instanceof NotApplicable)
      return { notApplicable: new PolicyNotApplicable().setPolicyName(policy.name).setReason(error.message) };
    if (loadSdk().isUnknownValueError(error))
      return { unknown: `The policy ${policy.name} can't run until the update: ${(error as Error).message}` };
    const detail = error instanceof Error ? error.stack : String(error);
    throw new Error(`The policy ${policy.name} of ${pack.name}@v${pack.version} failed:\n${detail}`, { cause: error });
  }
}
