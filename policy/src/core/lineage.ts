import { append } from "./values";

export const nameIn = (urn: string): string => urn.split("::").slice(3).join("::");

/** The types of a resource's ancestors and then its own, with `$` between them. */
const typesIn = (urn: string): string => urn.split("::")[2] ?? "";

/** Who made whom. A parent is always registered before its children. */
export class Lineage {
  private readonly ancestors = new Map<string, string[]>();
  private readonly byTypes = new Map<string, string[]>();

  /** Notes a resource, and returns the URNs of its parent, its parent's parent and so on. */
  add(urn: string, given: string | undefined): string[] {
    if (!this.ancestors.has(urn)) {
      const parent = given ?? this.deduceParent(urn);
      this.ancestors.set(urn, parent ? [parent, ...(this.ancestors.get(parent) ?? [])] : []);
      append(this.byTypes, typesIn(urn), urn);
    }
    return this.ancestors.get(urn)!;
  }

  /** Older engines name no parent. The URN gives its type, and a v4 Chart puts its name before its children's. */
  private deduceParent(urn: string): string | undefined {
    const candidates = this.byTypes.get(typesIn(urn).split("$").slice(0, -1).join("$")) ?? [];
    if (candidates.length === 1) return candidates[0];
    const [prefix, ...rest] = nameIn(urn).split(":");
    return rest.length > 0 ? candidates.find((candidate) => nameIn(candidate) === prefix) : undefined;
  }
}
