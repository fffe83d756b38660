import { z } from "zod";
import { nameIn } from "./lineage";
import { matchesPattern } from "./patterns";
import type { Resource } from "./resource";

const NAME_IT = "Name the resource, or give its URN.";
const pattern = z.string(NAME_IT).trim().min(1, NAME_IT);

export const exemptionSchema = z.strictObject({
  resource: pattern,
  /** Narrows it to what a chart or another component makes. */
  within: pattern.optional(),
  reason: z.string("An exemption needs a reason.").trim().min(1, "An exemption needs a reason."),
  expires: z
    .string("An exemption needs an expiry date.")
    .trim()
    .pipe(z.iso.date("Write the expiry date as YYYY-MM-DD.")),
});

export type Exemption = z.output<typeof exemptionSchema>;

const names = (wanted: string, urn: string, name = nameIn(urn)): boolean =>
  matchesPattern(wanted, wanted.startsWith("urn:") ? urn : name);

/** The exemption that covers a resource for longest, lapsed or not. */
export function exemptionFor(resource: Resource, exemptions: Exemption[]): Exemption | undefined {
  return exemptions
    .filter((exemption) => names(exemption.resource, resource.urn, resource.name))
    .filter(({ within }) => !within || resource.ancestors?.some((urn) => names(within, urn)))
    .sort((a, b) => b.expires.localeCompare(a.expires))[0];
}

const THIRD_PARTY = /(::|\$)kubernetes:(helm\.sh|yaml|kustomize)[^:]*:\w+::/;

/** Nobody can edit an object of somebody else's chart, so its finding shows the exemption that covers it. */
export function chartHint({ name, ancestors = [] }: Resource): string {
  const chart = ancestors.findLast((urn) => THIRD_PARTY.test(urn));
  if (!chart) return "";
  const exemption = JSON.stringify({ resource: name, within: nameIn(chart), reason: "...", expires: "YYYY-MM-DD" });
  return ` If the chart or manifest needs this, add to the rule's exemptions: ${exemption}`;
}

/** An exemption holds to the end of its last day, in UTC. */
export function hasLapsed({ expires }: Exemption): boolean {
  return expires < new Date().toISOString().slice(0, 10);
}
