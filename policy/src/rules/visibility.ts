import { type Resource, memoize } from "../core/resource";
import { type Finding, defineRule, quote } from "../core/rule";
import { dig, holdsUnknown, text } from "../core/values";
import { allTracesOf, commandsOf, contentsOf, objectsOf } from "../read/contents";
import type { Origin } from "../shell/machine";

const ABOUT_JOINING = /(?<![a-z])join|kubeadm/i;
const ABOUT_NODES = /kube|k8s|(?<![a-z])join|worker|control-?plane|\bnodes?\b(?!\.?js)/i;

export const cannotVerify = (at: string, what: string, reason: string): Finding => ({
  at,
  cause: `Cannot verify ${what}: ${reason}.`,
});

const contextOf = memoize((resource: Resource) => ({
  showsKubeadm: commandsOf(resource, /^kubeadm$/).length > 0,
  isOnNode:
    ABOUT_NODES.test(resource.name) ||
    contentsOf(resource).texts.some(({ text: all }) => /kube(adm|let|rnetes)|k[38]s|rke2/i.test(all)),
}));

/** Most scripts run something unreadable. It is reported when there is a hint that it may be a join. */
function reasonFor({ hints, downloaded, pending }: Origin, resource: Resource): string | undefined {
  if (pending) return "it runs an input that is not known until the update";
  if (ABOUT_JOINING.test(hints))
    return `it runs ${downloaded ? "a download" : "code that cannot be read here"}, which looks like a join`;
  const { showsKubeadm, isOnNode } = contextOf(resource);
  const mayJoin = downloaded && !showsKubeadm && (isOnNode || ABOUT_NODES.test(hints));
  return mayJoin ? "it runs a download on what looks like a Kubernetes node" : undefined;
}

/** A script that unpacks the resource's own input brings its config along, to be judged before it runs. */
const bringsConfig = memoize((resource: Resource): boolean => {
  const { stdin, environment, protectedParameters, parameters } = resource.props;
  return (
    holdsUnknown([stdin, environment, protectedParameters, parameters]) ||
    objectsOf(resource).some(({ kind }) => kind === "JoinConfiguration")
  );
});

export const scriptVisible = defineRule({
  name: "script-visible",
  description: "A script that may join a node can be read.",
  fix: "Put the script in the resource as plain text, and pass values to it on standard input or in its environment.",
  severity: "low",
  level: "advisory",
  *check(resource) {
    const { hidden } = contentsOf(resource);
    for (const { at, reason } of hidden) yield cannotVerify(at, "the script", reason);
    for (const { at, unreadable, joins, unpacks, k3sNodes } of allTracesOf(resource)) {
      for (const { distribution } of k3sNodes.filter(({ partial }) => partial))
        yield cannotVerify(at, `the options of ${distribution}`, "the resource does not show them all");
      const reason = unreadable.reduce<string | undefined>(
        (found, origin) => found ?? reasonFor(origin, resource),
        undefined,
      );
      if (reason) yield cannotVerify(at, "the script", reason);
      for (const { config } of joins)
        if (config && config.text === undefined && !(unpacks && bringsConfig(resource)))
          yield cannotVerify(at, "the join's config", `the resource does not show what is in ${quote(config.path)}`);
    }
    const copied = /^command:remote:Copy/.test(resource.type) && !text(dig(resource.props, "source", "text"));
    if (copied && ABOUT_JOINING.test(text(resource.props.remotePath) ?? ""))
      yield cannotVerify("source", "the file", "it looks like part of a join, and its text is not in the resource");
  },
});

export const inputWithinLimits = defineRule({
  name: "input-within-limits",
  description: "A resource is small and shallow enough to be read in full.",
  fix: "Split or flatten it, or check it another way and exempt it.",
  severity: "medium",
  // Otherwise padding would be a way past every other rule.
  level: "mandatory",
  *check(resource) {
    for (const { at, limit } of contentsOf(resource).exceeded)
      yield { at, cause: `Part of it was not checked, because it exceeds the limit of ${limit.message}.` };
  },
});
