import { type Finding, defineRule } from "../core/rule";
import { text } from "../core/values";
import { allTracesOf, objectsOf } from "../read/contents";
import { baseName, flagValues } from "../shell/arguments";
import { type Trace, hasPlaceholder, isPlaceholder } from "../shell/machine";
import { cannotVerify } from "./visibility";

function installsUnseen({ commands, written, unpacks }: Trace): boolean {
  const runs = (program: string, verbs: RegExp): string[][] =>
    (commands.get(program) ?? []).filter((args) => args.some((arg) => verbs.test(arg)));
  const shown = new Set(written.flatMap((file) => (file.path && !isPlaceholder(file.text) ? baseName(file.path) : [])));
  // A script that unpacks the resource's own input brings its files along.
  const isUnseen = (source: string): boolean =>
    source.includes("://") || !(source === "-" || unpacks || hasPlaceholder(source) || shown.has(baseName(source)));
  return (
    runs("helm", /^(install|upgrade)$/).length > 0 ||
    runs("kubectl", /^(apply|create)$/).some((args) => flagValues(args, "-f", "--filename", "-k").some(isUnseen))
  );
}

/** Objects that have a controller install more objects, by API group. */
const INSTALLS =
  /^(helm\.toolkit\.fluxcd\.io HelmRelease|kustomize\.toolkit\.fluxcd\.io Kustomization|helm\.cattle\.io HelmChart|argoproj\.io Application(Set)?)$/;

export const manifestsVisible = defineRule({
  name: "manifests-visible",
  description: "What is installed in a cluster can be read.",
  fix: "Install it as a Chart or a ConfigGroup, whose objects are judged one by one. Or check it another way and exempt it.",
  severity: "low",
  level: "advisory",
  *check(resource) {
    const unseen = (at: string, reason: string): Finding => cannotVerify(at, "the roles and workloads", reason);
    if (/^kubernetes:helm\.sh\/v\d:Release$/.test(resource.type))
      yield unseen("chart", "Helm makes a Release's objects, and Pulumi never sees them");
    for (const { at, kind, value } of objectsOf(resource))
      if (INSTALLS.test(`${text(value.apiVersion)?.split("/")[0]} ${kind}`))
        yield unseen(at, `a controller installs them for this ${kind}`);
    for (const trace of allTracesOf(resource))
      if (installsUnseen(trace))
        yield unseen(trace.at, "the script installs charts or manifests that it does not show");
  },
});
