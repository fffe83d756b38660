import { type Finding, notChecked } from "../check";
import { Gap } from "../gap";
import type { Lists } from "../lists";

/** A judgement of rights is whole only with all four lists. */
export const rbacGaps = ({ roles, clusterroles, rolebindings, clusterrolebindings }: Lists): Finding[] =>
  [roles, clusterroles, rolebindings, clusterrolebindings].filter((list) => list instanceof Gap).map(notChecked);
