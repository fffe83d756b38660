import type { Inputs, Step } from "../preview";
import { markdown } from "../text";
import { type Explanation, type Change, changing, destructive, isVisible, ordinary, without } from "./change";

type Rule = Partial<Record<"apiGroups" | "resources" | "resourceNames" | "nonResourceURLs" | "verbs", string[]>>;

interface RbacObject {
  metadata?: { name?: string; namespace?: string };
  rules?: Rule[];
  roleRef?: { kind: string; name: string };
  subjects?: { kind: string; name: string; namespace?: string }[];
}

const rbacType = /^kubernetes:rbac\.authorization\.k8s\.io\/\w+:((?:Cluster)?Role(?:Binding)?)$/;

/** A role or binding that cannot be read, or whose rights stay the same, is left to be listed as a plain resource. */
export function describeRights(steps: Step[]): Explanation {
  const described = steps
    .filter((step) => changing(step) && rbacType.test(step.type))
    .map((step) => ({ step, changes: rightsChanges(step) }))
    .filter(({ changes }) => changes.length > 0);
  return { changes: described.flatMap(({ changes }) => changes), explained: described.map(({ step }) => step) };
}

function rbacObject(inputs: Inputs = {}): RbacObject {
  const { metadata, rules, roleRef, subjects } = inputs as RbacObject;
  return { metadata: { name: metadata?.name, namespace: metadata?.namespace }, rules, roleRef, subjects };
}

const qualified = ({ namespace, name }: { namespace?: string; name?: string } = {}): string =>
  [namespace, name].filter(Boolean).join("/");

function rightsChanges(step: Step): Change[] {
  const [before, after] = [rbacObject(step.before), rbacObject(step.after)];
  if (!isVisible([before, after])) return [];
  const kind = rbacType.exec(step.type)?.[1] ?? "";
  const nameOf = ({ metadata }: RbacObject): string => `${kind} ${qualified(metadata) || step.name}`;
  // Under another name or namespace it is another object, and the same rules mean other rights.
  const moved = nameOf(before) !== nameOf(after);
  const [revoked, granted] = [difference(before, moved ? {} : after), difference(after, moved ? {} : before)];
  const listed = (heading: string, rights: string[]): string[] =>
    rights.length > 0 ? [[heading, ...rights].join("\n  - ")] : [];
  return [
    ...listed(markdown`**Revoke**, in ${nameOf(before)}:`, revoked).map((what) => destructive(what)),
    ...listed(markdown`**Grant**, in ${nameOf(after)}:`, granted).map((what) => ordinary(what)),
  ];
}

/** In Markdown, what `one` allows and `other` does not. */
function difference(one: RbacObject, other: RbacObject): string[] {
  const otherVerbs = verbsByTarget(other);
  const targetsByVerbs = new Map<string, string[]>();
  for (const [target, verbs] of verbsByTarget(one)) {
    const extra = without(verbs, otherVerbs.get(target) ?? []).join(", ");
    if (extra) targetsByVerbs.set(extra, [...(targetsByVerbs.get(extra) ?? []), target]);
  }
  return [
    ...[...targetsByVerbs].map(([verbs, targets]) => markdown`${verbs} on ${targets}`),
    ...without(grants(one), grants(other)),
  ];
}

function verbsByTarget({ rules = [] }: RbacObject): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const { apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [], verbs = [] } of rules) {
    const kinds = apiGroups.flatMap((group) =>
      resources.map((resource) => (group ? `${group}/${resource}` : resource)),
    );
    const named = kinds.flatMap((kind) => resourceNames.map((name) => `${kind} named ${name}`));
    for (const target of [...(named.length > 0 ? named : kinds), ...nonResourceURLs]) {
      found.set(target, [...new Set([...(found.get(target) ?? []), ...verbs])]);
    }
  }
  return found;
}

function grants({ roleRef, subjects = [] }: RbacObject): string[] {
  const role = `${roleRef?.kind} ${roleRef?.name}`;
  return subjects.map((subject) => markdown`${role} for ${`${subject.kind} ${qualified(subject)}`}`);
}
