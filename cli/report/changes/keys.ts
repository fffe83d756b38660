import type { Inputs, Step } from "../preview";
import { markdown } from "../text";
import { type Account, type Change, changing, destructive, isVisible, ordinary, without } from "./change";
import { type ClusterDiff, isMember } from "./nodes";

/** The component's inputs name the keys. Its step says whether they are written: on a lost host they are not. */
export function describeKeys(steps: Step[], clusters: ClusterDiff[]): Account {
  const components = new Map(
    steps.filter(({ type }) => type === "bulkhead:index:AuthorizedKeys").map((step) => [step.urn, step]),
  );
  const nodes = new Map(
    clusters.flatMap((cluster) => cluster.nodeNames.map((node) => [`${cluster.name}-${node}`, { cluster, node }])),
  );
  const explained = steps.filter((step) => changing(step) && components.has(step.parent));
  const changes = explained.flatMap((step) => {
    const { name, before, after } = components.get(step.parent)!;
    const account = String((after ?? before)?.account ?? name);
    const { cluster, node = name } = nodes.get(name.slice(0, -`-keys-${account}`.length)) ?? {};
    const found = keyChanges(step, account, keysIn(before), keysIn(after), node);
    if (!cluster) return found;
    // A node that leaves has a line of its own, and one that joins is only being set up.
    if (!isMember(cluster.after, node)) return [];
    return isMember(cluster.before, node) ? found : found.map((change) => ({ ...change, destructive: false }));
  });
  return { changes, explained };
}

function keysIn(inputs: Inputs | undefined): string[] | undefined {
  return Array.isArray(inputs?.keys) && isVisible(inputs.keys) ? (inputs.keys as string[]) : undefined;
}

function keyChanges(
  step: Step,
  account: string,
  before: string[] | undefined,
  after: string[] | undefined,
  host: string,
): Change[] {
  if (step.op === "delete") {
    const what = markdown`**Stop managing** the SSH keys of ${account}`;
    if (before?.length === 0) return [ordinary(what, host)];
    // Nothing runs on a host that has locked Pulumi out.
    if (step.before?.delete === undefined) return [ordinary(`${what}; they stay on the host`, host)];
    return [destructive(`${what}; those that Bulkhead wrote go`, host)];
  }
  if (after?.length === 0) return [destructive(markdown`**Remove every SSH key** of ${account}`, host)];
  if (!after) {
    return [destructive(markdown`**Replace** the SSH keys of ${account} with a secret or unknown list`, host)];
  }
  const [removed, added] = [without(before ?? [], after), without(after, before ?? [])];
  // With no earlier list to go by, whatever the account holds may go.
  if (step.op === "create" || !before || removed.length + added.length === 0) {
    return [destructive(markdown`**Set** the SSH keys of ${account} to ${after}; any others go`, host)];
  }
  return [
    ...removed.map((key) => destructive(markdown`**Remove** SSH key ${key} from ${account}`, host)),
    ...added.map((key) => ordinary(markdown`**Add** SSH key ${key} to ${account}`, host)),
  ];
}
