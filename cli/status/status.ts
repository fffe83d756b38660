// What `bulkhead status --json` prints. Times are in ISO 8601.
import type { Role } from "../../components/plan/inventory";

export interface NodeStatus {
  name: string;
  role?: Role;
  state: string;
  notReached?: string;
  cordoned?: string;
  kubelet?: string;
  containerd?: string;
  /** The first to end. */
  certificatesEnd?: string;
  lastStep?: { step: string; outcome: string; at?: string; stage: string; reason: string };
  etcd?: { version: string; role: string; bytes: number; bytesInUse: number; errors: string; members: string[] };
  backup?: { lastSuccess?: string; error?: string };
  trustsTwoRoots?: boolean;
  /** Work for the whole cluster that a step began and did not end. */
  unfinished?: string[];
}

export interface Status {
  /** That the stack asks for. */
  kubernetesVersion?: string;
  caEnd?: string;
  backupSchedule?: string;
  nodes: NodeStatus[];
  halfDone: string[];
}

function stepTrouble({ name, lastStep }: NodeStatus): string[] {
  if (!lastStep || lastStep.outcome === "succeeded") return [];
  const { step, outcome, stage, reason } = lastStep;
  const at = stage && ` at "${stage}"`;
  if (outcome === "running") return [`${name}: ${step} is running${at}.`];
  return [`${name}: ${step} ${outcome}${at}. ${reason && `${reason} `}See \`bulkhead logs ${name}\`.`];
}

function nodeTrouble(node: NodeStatus, wantedVersion?: string): string[] {
  const { name, state, cordoned, kubelet, etcd } = node;
  const isSkewed = wantedVersion && kubelet && kubelet.split(/[-+]/)[0] !== wantedVersion;
  return [
    ...stepTrouble(node),
    state === "not joined" && `${name} has not joined.`,
    cordoned === "by a step" && `${name} is cordoned by a step.`,
    isSkewed && `${name} has the kubelet ${kubelet}, and the stack asks for ${wantedVersion}.`,
    etcd?.role === "learner" && `${name} has no vote in etcd yet.`,
  ].filter((line): line is string => Boolean(line));
}

/** All that another `up` would carry on with. */
export function halfDone(nodes: NodeStatus[], wantedVersion?: string): string[] {
  const names = nodes.map(({ name }) => name);
  const members = new Set(nodes.flatMap(({ etcd }) => etcd?.members ?? []));
  return [
    ...nodes.flatMap((node) => nodeTrouble(node, wantedVersion)),
    ...[...members].filter((name) => !names.includes(name)).map((name) => `etcd has a further member, ${name}.`),
    ...(nodes.some((node) => node.trustsTwoRoots) ? ["A rotation of trust has not dropped the old roots yet."] : []),
    ...[...new Set(nodes.flatMap((node) => node.unfinished ?? []))].map((work) => `The work on ${work} is unfinished.`),
  ];
}
