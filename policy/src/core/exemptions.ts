import { z } from "zod";
import type { Resource } from "./resource";

export const exemptionSchema = z.strictObject({
  resource: z.string("Name the resource, or give its URN.").trim().min(1, "Name the resource, or give its URN."),
  reason: z.string("An exemption needs a reason.").trim().min(1, "An exemption needs a reason."),
  expires: z
    .string("An exemption needs an expiry date.")
    .trim()
    .pipe(z.iso.date("Write the expiry date as YYYY-MM-DD.")),
});

export type Exemption = z.output<typeof exemptionSchema>;

/** Only `*` is special, since URNs are full of the characters that globs and regular expressions reserve. */
export function matchesPattern(pattern: string, value: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return value === first;
  let position = first.length;
  for (const part of rest) {
    position = value.indexOf(part, position);
    if (position < 0) return false;
    position += part.length;
  }
  return value.startsWith(first) && value.slice(position).endsWith(last);
}

/** The exemption that covers a resource for longest, lapsed or not. */
export function exemptionFor(resource: Resource, exemptions: Exemption[]): Exemption | undefined {
  return exemptions
    .filter(({ resource: pattern }) =>
      matchesPattern(pattern, pattern.startsWith("urn:") ? resource.urn : resource.name),
    )
    .sort((a, b) => b.expires.localeCompare(a.expires))[0];
}

/** An exemption holds to the end of its last day, in UTC. */
export function hasLapsed({ expires }: Exemption): boolean {
  return expires < new Date().toISOString().slice(0, 10);
}
