import pLimit from "p-limit";
import type { KnownHost } from "../hosts";
import { type RemoteFactory, withRemote } from "../remote";
import { outputOf } from "../remote/control-plane";
import { cliScript } from "../remote/scripts";
import { withDeadline } from "../verify/deadline";
import { Facts } from "../verify/facts";
import { probeScript } from "../verify/runs";
import type { NodeStatus } from "./status";

export interface GatherOptions {
  /** Seconds that one node may take. */
  timeout: number;
  parallel: number;
}

// The host knows these even when the stack does not yet.
const identify = `
ADDRESS=$(jq -r .address /etc/bulkhead/network.json 2>/dev/null)
if [[ -f /etc/kubernetes/manifests/kube-apiserver.yaml ]]; then ROLE=control-plane; else ROLE=worker; fi`;

const isoTime = (milliseconds: number): string | undefined =>
  Number.isNaN(new Date(milliseconds).getTime()) ? undefined : new Date(milliseconds).toISOString();

export function readNode(name: string, facts: Facts): NodeStatus {
  const first = (fact: string): string[] => facts.all(fact)[0] ?? [];
  const [state = "unknown", cordoned] = first("node");
  const [step, outcome = "", ended, stage = "", reason = ""] = first("last-step");
  const [version, bytes, bytesInUse, role = "", errors = ""] = first("etcd");
  const [lastSuccess, error] = first("last-backup");
  return {
    name,
    // A host that has not joined does not show what it is to be.
    role: facts.has("control-plane") ? "control-plane" : state === "not joined" ? undefined : "worker",
    state,
    cordoned: cordoned || undefined,
    kubelet: first("kubelet")[0]?.replace(/^v/, ""),
    containerd: first("containerd")[0]?.replace(/^v/, ""),
    certificatesEnd: isoTime(Date.parse(first("first-expiry")[0]?.replace(" ", "T") ?? "")),
    lastStep: step ? { step, outcome, at: isoTime(Number(ended) * 1000), stage, reason } : undefined,
    etcd: version
      ? { version, role, bytes: Number(bytes), bytesInUse: Number(bytesInUse), errors, members: first("etcd-members") }
      : undefined,
    backup: lastSuccess || error ? { lastSuccess: lastSuccess || undefined, error: error || undefined } : undefined,
    trustsTwoRoots: Number(first("double-roots")[0]) > 0,
    unfinished: first("unfinished").slice(1),
  };
}

/** No node's trouble stops the others. */
export function gatherNodes(hosts: KnownHost[], options: GatherOptions, open: RemoteFactory): Promise<NodeStatus[]> {
  const probes = probeScript(["upkeep", "backups"], [`(\n${cliScript("status/probe.sh")}\n) 2>/dev/null`]);
  const ask = ({ name, access }: KnownHost): Promise<NodeStatus> =>
    withRemote(
      access,
      (remote) => withDeadline(outputOf(remote, `${identify}\n${probes}`, { NODE: name }), options.timeout),
      open,
    )
      .then((printed) => readNode(name, Facts.parse(printed)))
      .catch((error: Error) => ({ name, state: "not reached", notReached: error.message }));
  const limit = pLimit(options.parallel);
  return Promise.all(hosts.map((host) => limit(ask, host)));
}
