import { z } from "zod";
import { type StackFinding, defineRule, quote } from "../../core/rule";
import { text } from "../../core/values";
import { Account, type Right, accountsOf } from "./accounts";

const OWNED = ["secrets", "configmaps"] as const;
const WRITES = ["update", "patch"];
const CONTROL_PLANES = "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io";

/** What a controller sets owner references on, and the `resource.group` of the owners. */
interface Ownership {
  owns: string[];
  owners: string[];
  /** How this is known, as the start of a sentence. */
  basis: string;
}

const declaration = z.strictObject({
  name: z.string().trim().min(1),
  owns: z.array(z.string().trim().toLowerCase().pipe(z.enum(OWNED))),
  owners: z.array(z.string().trim().toLowerCase()).default([]),
});

const split = (owner: string): [resource: string, group: string] => [
  owner.split(".")[0]!,
  owner.split(".").slice(1).join("."),
];
const isNamed = ({ permission }: Right): boolean => !permission.groups.includes("*");
const holder = ({ name, roles }: Account): string =>
  name ? `ServiceAccount ${quote(name)}` : `Role ${quote(roles[0]!.role.name)}`;

const goesBy = (account: Account, name: string): boolean =>
  name === account.name || account.roles.some(({ role }) => role.name === name);

function controlPlaneOwnership(account: Account): Ownership | undefined {
  const [resource, group] = split(CONTROL_PLANES);
  const names = [account.name, ...account.roles.map(({ role }) => role.name)];
  const manages =
    [resource, `${resource}/status`].some((part) => account.rightsTo(WRITES, part, group).some(isNamed)) ||
    names.some((name) => /kubeadm-?control-?plane/i.test(name ?? ""));
  const writes = (kind: string): boolean =>
    account
      .rightsTo(kind === "secrets" ? ["create", ...WRITES] : WRITES, kind)
      .some(({ permission }) => !permission.names);
  // Its leader election may use a ConfigMap of its own namespace, which it does not own.
  const owns = OWNED.filter(
    (kind) =>
      writes(kind) && (kind === "secrets" || account.rightsTo(WRITES, kind).some(({ namespace }) => !namespace)),
  );
  return manages && owns.includes("secrets")
    ? { owns, owners: [CONTROL_PLANES], basis: "manages control planes" }
    : undefined;
}

function declaredOwnership(account: Account, declarations: z.output<typeof declaration>[]): Ownership | undefined {
  const annotated = (key: string): string[] =>
    account.roles.flatMap(
      ({ role }) =>
        text(role.annotations[`bulkhead-policy/${key}`])
          ?.toLowerCase()
          .split(/[\s,]+/)
          .filter(Boolean) ?? [],
    );
  const configured = declarations.filter(({ name }) => goesBy(account, name));
  const owns = [...new Set([...annotated("owns"), ...configured.flatMap((entry) => entry.owns)])];
  const owners = [...new Set([...annotated("owners"), ...configured.flatMap((entry) => entry.owners)])];
  return owns.length + owners.length > 0 ? { owns, owners, basis: "is declared to set owner references" } : undefined;
}

function* missingRights(account: Account, { owns, owners, basis }: Ownership): Iterable<StackFinding> {
  const finding = ({ role }: Pick<Right, "role">, lack: string): StackFinding => ({
    resource: role.resource,
    at: role.at,
    cause: `${holder(account)} ${basis} but ${lack}, so OwnerReferencesPermissionEnforcement will refuse its changes.`,
  });
  for (const kind of owns) {
    const writes = account.rightsTo(["create", ...WRITES], kind);
    const uncovered =
      writes.length === 0 && account.rightsTo(["delete"], kind).length === 0
        ? account.roles[0]
        : writes.find((right) => !account.mayDelete(right, kind));
    if (uncovered) yield finding(uncovered, `may not delete ${quote(kind)}`);
  }
  for (const owner of owners) {
    const [resource, group] = split(owner);
    if (account.rightsTo(["update"], `${resource}/finalizers`, group).length === 0)
      yield finding(
        account.rightsTo(WRITES, resource, group)[0] ?? account.roles[0]!,
        `may not update the finalizers of ${quote(owner)}`,
      );
  }
}

const ownerFindings = (account: Account, declarations: z.output<typeof declaration>[]): StackFinding[] =>
  [controlPlaneOwnership(account), declaredOwnership(account, declarations)].flatMap((ownership) =>
    ownership ? [...missingRights(account, ownership)] : [],
  );

/** Earlier releases judged on its own each role whose binding they had lost. */
function earlierViewsOf({ name, roles }: Account): Account[] {
  const kept = roles.filter(({ isNew }) => !isNew);
  const lost = roles.filter(({ isNew }) => isNew).map((held) => new Account(undefined, [held], false));
  return kept.length > 0 ? [new Account(name, kept, false), ...lost] : lost;
}

const FIX = "Add delete on what it owns, and update on the finalizers subresource of the owners.";

/** The accounts that the config declares. Only `rbac-owner-rights` is given that list, and it runs first. */
const declaredInConfig = new WeakSet<Account>();

export const rbacOwnerRights = defineRule({
  name: "rbac-owner-rights",
  description:
    "The control-plane controller, and any declared owner, may delete what it owns and update its owners' finalizers.",
  fix: FIX,
  severity: "high",
  level: "mandatory",
  guarantee: 3,
  options: { controllers: z.array(declaration).default([]) },
  *checkStack(stack, { options }) {
    for (const account of accountsOf(stack).filter(({ partial }) => !partial)) {
      const findings = ownerFindings(account, options.controllers);
      const isNew =
        findings.length > 0 &&
        earlierViewsOf(account).every((view) => ownerFindings(view, options.controllers).length === 0);
      yield* findings.map((finding) => ({ ...finding, isNew }));
    }
    for (const account of accountsOf(stack))
      if (options.controllers.some(({ name }) => goesBy(account, name))) declaredInConfig.add(account);
  },
});

const isCustomGroup = (group: string): boolean => group.includes(".") && !/(^|\.)k8s\.io$/.test(group);

export const rbacLikelyOwnerRights = defineRule({
  name: "rbac-likely-owner-rights",
  description:
    "A controller that writes Secrets or ConfigMaps across the cluster has the rights that it would need to own them.",
  fix: `If it sets owner references on them: ${FIX.replace("Add", "add")}`,
  severity: "low",
  // A role does not say whether its controller sets owner references.
  level: "advisory",
  guarantee: 3,
  *checkStack(stack) {
    for (const account of accountsOf(stack)) {
      if (
        account.partial ||
        declaredInConfig.has(account) ||
        controlPlaneOwnership(account) ||
        declaredOwnership(account, [])
      )
        continue;
      // What a controller writes in its own namespace is mostly its webhook's certificate, its settings or its lock.
      const writesOf = (kind: string): Right[] =>
        account.rightsTo(WRITES, kind).filter((right) => isNamed(right) && !right.permission.names && !right.namespace);
      for (const kind of OWNED) {
        const { role } = writesOf(kind).find((right) => !account.mayDelete(right, kind)) ?? {};
        if (role)
          yield {
            resource: role.resource,
            at: role.at,
            cause: `${holder(account)} may change ${kind} but not delete them.`,
          };
      }
      const custom = account.rights.filter(
        ({ permission }) =>
          permission.groups.some(isCustomGroup) && permission.verbs.some((verb) => verb === "update" || verb === "*"),
      );
      const ending = (suffix: RegExp): Right | undefined =>
        custom.find(({ permission }) => permission.resources.some((resource) => suffix.test(resource)));
      const { role } = ending(/\/status$/) ?? {};
      if (role && !ending(/\/finalizers$|^\*$/) && OWNED.some((kind) => writesOf(kind).length > 0))
        yield {
          resource: role.resource,
          at: role.at,
          cause: `${holder(account)} reconciles custom resources but may update the finalizers of none.`,
        };
    }
  },
});
