import path from "node:path";
import { readScript } from "../hosts/scripts";
import { digest } from "../plan/digest";
import type { Role } from "../plan/inventory";
import { surveyScript } from "./survey";

const libraries = (...names: string[]): string[] => names.map((name) => `lib/${name}.sh`);

const everyNode = [
  ...libraries("host", "packages", "repository-key", "runtime", "containerd"),
  ...libraries("api", "drain", "kubelet", "neighbour", "pod-traffic"),
  ...["network.sh", "scrub.sh", "containerd-1.toml", "containerd-2.toml"].map((name) => `host/${name}`),
  ...["api", "network"].map((name) => `host/bulkhead-${name}.service`),
  // Just before the survey, which starts with the same text, so that compression stores it once.
  ...libraries("common"),
];

const controlPlaneOnly = [
  ...libraries("addons", "control-plane", "control-plane-files", "encryption", "etcd"),
  ...libraries("membership", "network-check", "static-pods"),
  ...["roster", "node-patches"].map((name) => `lib/${name}.jq`),
];

/** The files that `prepare` works with and installs for the other steps. */
export function toolkit(role: Role): Record<string, string> {
  const files = [...(role === "control-plane" ? controlPlaneOnly : []), ...everyNode];
  return {
    ...Object.fromEntries(files.map((file) => [path.basename(file), readScript(file)])),
    survey: surveyScript(),
  };
}

/** Changes when a newer Bulkhead may do something else on a node. */
export const scriptsDigest = (): string =>
  digest(toolkit("control-plane"), readScript("steps/prepare.sh"), readScript("steps/node.sh"));
