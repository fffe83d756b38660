import { z } from "zod";
import { matchesPattern } from "./patterns";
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
