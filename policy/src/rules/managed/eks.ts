/** Who an IAM identity is in an EKS cluster: by the aws-auth ConfigMap, or by an access entry. */
import { type Resource, memoize } from "../../core/resource";
import { type Finding, type StackFinding, quote } from "../../core/rule";
import type { Stack } from "../../core/stack";
import { UNKNOWN, dig, fields, list, text, texts } from "../../core/values";
import { objectsOf } from "../../read/contents";
import { parseDocuments } from "../../read/documents";
import { MASTERS, NODES, NODE_PREFIX } from "../certificates/certificates";
import { cannotVerify } from "../visibility";

interface Mapping {
  at: string;
  arn?: string;
  username: string;
  groups: string[];
}

const ADMIN_POLICY = /\/AmazonEKS(Cluster)?AdminPolicy$/;

const awsAuthOf = memoize((resource: Resource): { mappings: Mapping[]; unread: Finding[] } => {
  const result: { mappings: Mapping[]; unread: Finding[] } = { mappings: [], unread: [] };
  for (const { at: holder, kind, value } of objectsOf(resource)) {
    if (kind !== "ConfigMap" || dig(value, "metadata", "name") !== "aws-auth") continue;
    for (const key of ["mapRoles", "mapUsers"]) {
      const [at, content] = [holder || `data.${key}`, dig(value, "data", key)];
      const unread = (reason: string): void =>
        void result.unread.push({ ...cannotVerify(at, "aws-auth", reason), advisory: true });
      if (content === UNKNOWN) unread("it is not known until the update");
      try {
        const [entries] = parseDocuments(typeof content === "string" ? content : "");
        for (const { rolearn, username, groups } of list(entries).map(fields))
          result.mappings.push({ at, arn: text(rolearn), username: text(username) ?? "", groups: texts(groups) });
      } catch {
        unread("it is too large or too deep");
      }
    }
  }
  return result;
});

const isNodes = ({ username, groups }: Mapping): boolean => username.startsWith(NODE_PREFIX) || groups.includes(NODES);

export function* eksNodeIdentities(resource: Resource): Iterable<Finding> {
  const { mappings, unread } = awsAuthOf(resource);
  yield* unread;
  for (const { at, username, groups } of mappings.filter(isNodes)) {
    if (groups.includes(MASTERS))
      yield { at, cause: `aws-auth puts nodes in ${MASTERS}, so whoever takes one owns the cluster.` };
    // EKS fills in a template for each node.
    if (!username.includes("{{"))
      yield { at, cause: `aws-auth gives every node of a role one name, ${quote(username)}.` };
  }
}

export function* eksAdmins(resource: Resource): Iterable<Finding> {
  for (const mapping of awsAuthOf(resource).mappings)
    if (mapping.groups.includes(MASTERS) && !isNodes(mapping))
      yield {
        at: mapping.at,
        cause: `aws-auth puts ${quote(mapping.username)} in ${MASTERS}, which passes every check.`,
      };
}

/** An ARN, and the role that it comes from, which a first preview knows though it does not know the ARN. */
const rolesIn = (stack: Stack, resource: Resource, property: string): string[] => [
  ...texts(resource.props[property]),
  ...stack.sourcesOf(resource, property).flatMap(({ type, urn }) => (/:iam\b.*:Role$/.test(type) ? urn : [])),
];

export function* nodeRolesAsAdmins(stack: Stack): Iterable<StackFinding> {
  const eks = stack.resources.filter(({ type }) => /^aws(-native)?:eks\b/.test(type));
  const nodeRoles = new Set([
    ...eks.flatMap((resource) => ["nodeRoleArn", "nodeRole"].flatMap((name) => rolesIn(stack, resource, name))),
    ...eks.flatMap((entry) => (/^EC2/.test(text(entry.props.type) ?? "") ? rolesIn(stack, entry, "principalArn") : [])),
    ...stack.resources.flatMap((resource) =>
      awsAuthOf(resource)
        .mappings.filter(isNodes)
        .flatMap(({ arn }) => arn ?? []),
    ),
  ]);
  const cause = "The nodes' IAM role administers the cluster, and so does whoever takes a node.";
  for (const resource of eks) {
    const isAdmin = [resource.props, ...list(resource.props.accessPolicies)].some(
      (grant) =>
        ADMIN_POLICY.test(text(dig(grant, "policyArn")) ?? "") && dig(grant, "accessScope", "type") === "cluster",
    );
    if (isAdmin && rolesIn(stack, resource, "principalArn").some((role) => nodeRoles.has(role)))
      yield { resource, at: "principalArn", cause };
  }
  for (const resource of stack.resources)
    for (const mapping of awsAuthOf(resource).mappings)
      if (!isNodes(mapping) && mapping.groups.includes(MASTERS) && nodeRoles.has(mapping.arn ?? ""))
        yield { resource, at: mapping.at, cause };
}
