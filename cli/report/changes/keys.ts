import type { Inputs, Step } from "../preview";
import { markdown } from "../text";
import { type Account, type Change, changing, destructive, isVisible, ordinary, without } from "./change";
import type { ClusterDiff } from "./nodes";

/** The component's inputs name the keys. Its step says whether they are written: on a lost host they are not. */
export function describeKeys(steps: Step[], clusters: ClusterDiff[]): Account {
  const components = new Map(
    steps.filter(({ type }) => type === "bulkhead:index:AuthorizedKeys").map((step) => [step.urn, step]),
  );
  const nodes = new Map(
    clusters.flatMap(({ name, nodeNames, after }) =>
      nodeNames.map((node) => {
        const stays = after?.nodes.some((declared) => declared.name === node && !declared.lost);
        return [`${name}-${node}`, { node, stays }];
      }),
    ),
  );
  const explained = steps.filter((step) => changing(step) && components.has(step.parent));
  const changes = explained.flatMap((step) => {
    const { name, before, after } = components.get(step.parent)!;
    const account = String((after ?? before)?.account ?? name);
    const { node, stays } = nodes.get(name.slice(0, -`-keys-${account}`.length)) ?? { node: name, stays: true };
    return stays ? keyChanges(step, account, keysIn(before), keysIn(after), node) : [];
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
    return [destructive(markdown`**Stop managing** the SSH keys of ${account}; those that Bulkhead wrote go`, host)];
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
