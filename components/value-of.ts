import * as pulumi from "@pulumi/pulumi";

/**
 * An output's value, or undefined if a preview does not know it. Unlike an output, it adds no dependency to the resource
 * that uses it and is no secret, so it is for decisions and never for a secret input.
 */
export async function valueOf<T>(output: pulumi.Input<T>): Promise<T | undefined> {
  if (!pulumi.Output.isInstance<T>(output)) return output as T | Promise<T>;
  let value: T | undefined;
  // This settles once the callback has run or been skipped.
  await pulumi.isSecret(output.apply((known) => void (value = known)));
  return value;
}
