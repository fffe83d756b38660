import { z } from "zod";
import type { AccessState } from "./access-history";
import { type Binding, binding, type NamespacedBinding, type Subject } from "./bindings";
import { dnsName, flag, integer, text } from "./fields";

/** With its prefix and incarnation, a name must fit the 64 characters of a certificate's common name. */
const namePattern = /^[a-z0-9]([a-z0-9.@_+-]{0,42}[a-z0-9])?$/;

export const cleanName = (typed: string): string => typed.trim().toLowerCase();

const builtInRoles = ["cluster-admin", "admin", "edit", "view"];

const personSchema = z.strictObject({
  role: text
    .pipe(
      z.string().regex(/^\w[\w.:-]*$/, "Give the name of a ClusterRole, such as view, edit, admin or cluster-admin."),
    )
    .transform((role) => builtInRoles.find((known) => known === role.toLowerCase()) ?? role)
    .describe("A ClusterRole: `view`, `edit`, `admin`, `cluster-admin` or one of yours."),
  namespaces: z
    .array(dnsName.refine((name) => !name.includes("."), "A namespace's name has no dots."))
    .min(1, "Name a namespace, or remove the key to grant the role everywhere.")
    .optional()
    .describe("Where the role holds. Without it, everywhere."),
  hours: integer(1, 24).default(8).describe("The longest that `bulkhead kubeconfig` lets a credential last."),
  incarnation: integer(1, 9999)
    .default(1)
    .describe("Add one to end the credentials so far, or to reuse a retired name."),
});

export const accessSchema = z
  .record(z.string(), personSchema)
  .superRefine((people, context) => {
    const names = Object.keys(people);
    for (const name of names) {
      const refuse = (message: string): void => context.addIssue({ code: "custom", path: [name], message });
      const first = names.find((other) => cleanName(other) === cleanName(name));
      if (first !== name) refuse(`This is the same name as "${first}". Keep one entry.`);
      else if (!namePattern.test(cleanName(name))) refuse("Use up to 44 letters, digits and . @ _ + - for a name.");
    }
  })
  .transform((people) => Object.fromEntries(Object.entries(people).map(([name, person]) => [cleanName(name), person])));

export const adminKubeconfigSchema = z.strictObject({
  enabled: flag.default(true).describe("Off, the `kubeconfig` output holds no credential and its copies stop working."),
  generation: integer(1, 9999).default(1).describe("Add one to revoke every copy and issue a new one."),
});

export type Access = z.output<typeof accessSchema>;
export type AdminKubeconfig = z.output<typeof adminKubeconfigSchema>;

/** In every certificate from `bulkhead kubeconfig`, a removed person's too, and so of no use in a binding. */
export const peopleGroup = "bulkhead:people";

export const userName = (name: string, incarnation: number): string =>
  `bulkhead:user:${name}${incarnation > 1 ? `:${incarnation}` : ""}`;

export const adminUser = (generation: number): string => `bulkhead-admin${generation > 1 ? `-${generation}` : ""}`;
export const adminGroup = (generation: number): string => `bulkhead:admins${generation > 1 ? `:${generation}` : ""}`;

/** The name holds the role, since a binding's role cannot be edited. */
export function personBindings(access: Access): (Binding | NamespacedBinding)[] {
  return Object.keys(access)
    .sort()
    .flatMap((name): (Binding | NamespacedBinding)[] => {
      const { role, namespaces, incarnation } = access[name]!;
      const subject: Subject = { kind: "User", name: userName(name, incarnation) };
      const metadata = { name: `${subject.name}:${role}`, labels: { "bulkhead/access": "declared" } };
      if (!namespaces) return [binding(metadata, role, subject)];
      return [...new Set(namespaces)].sort().map((namespace): NamespacedBinding => {
        const local = binding({ ...metadata, namespace }, role, subject);
        return { ...local, roleRef: { ...local.roleRef, kind: "ClusterRole" } };
      });
    });
}

export function accessState(access: Access, admin: AdminKubeconfig): AccessState {
  const each = <Value>(of: (person: Access[string]) => Value): Record<string, Value> =>
    Object.fromEntries(Object.entries(access).map(([name, person]) => [name, of(person)]));
  const grants = each(({ role, namespaces }) => `${role} in ${namespaces?.toSorted().join(", ") ?? "every namespace"}`);
  return { people: each(({ incarnation }) => incarnation), grants, admin };
}

const upTo = (last: number): number[] => Array.from({ length: last }, (_, index) => index + 1);

/** Whom no binding may name any more. `retired` gives the last incarnation of each name that has gone. */
export function revokedSubjects(admin: AdminKubeconfig, retired: Record<string, number>): Subject[] {
  const admins = upTo(admin.generation - Number(admin.enabled));
  const people = Object.entries(retired).flatMap(([name, last]) => upTo(last).map((each) => userName(name, each)));
  const groups = [...admins.map(adminGroup), ...(people.length > 0 ? [peopleGroup] : [])];
  return [
    ...groups.map((name): Subject => ({ kind: "Group", name })),
    ...[...admins.map(adminUser), ...people].map((name): Subject => ({ kind: "User", name })),
  ];
}
