import { azureKind } from "../../components/azure/kind";
import type { HostKind } from "../../components/hosts/kind";
import { sshRemote } from "./ssh";

/** By `access.kind`. A project cannot replace these. */
export const builtInKinds: ReadonlyMap<string, HostKind> = new Map<string, HostKind>([
  ["ssh", { connect: sshRemote }],
  ["azure", azureKind],
]);
