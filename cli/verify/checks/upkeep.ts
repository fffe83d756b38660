import { endOf } from "../certificates";
import {
  type Check,
  counted,
  fail,
  type Finding,
  given,
  none,
  onNodes,
  pass,
  REPAIR,
  unknown,
  unused,
  warn,
} from "../check";
import type { Evidence } from "../evidence";
import { describe, succeeded } from "../facts";

const DAY_MS = 86_400_000;

function expiry(evidence: Evidence): Finding[] {
  const { inventory, kubeconfig, now, warnDays } = evidence;
  const ends: number[] = [];
  const daysTo = (end: number): number => Math.floor((end - now.getTime()) / DAY_MS);

  function judgeEnd(label: string, end: Date): Finding {
    if (Number.isNaN(end.getTime())) return unknown(`the end of ${label} could not be read`);
    ends.push(end.getTime());
    if (end <= now) return fail(`${label} expired at ${end.toISOString()}. \`pulumi up\` renews all but a CA`);
    return daysTo(end.getTime()) < warnDays ? warn(`${label} expires at ${end.toISOString()}`) : pass();
  }

  const findings = [
    judgeEnd("the cluster's CA", endOf(inventory.caCertPem)),
    ...(kubeconfig instanceof Error
      ? [unknown(kubeconfig.message)]
      : kubeconfig.certificatePems.map((pem) => judgeEnd("the kubeconfig", endOf(pem)))),
    ...onNodes(evidence, (facts) => {
      const [end = "", label = ""] = facts.fields("first-expiry");
      return judgeEnd(label, new Date(end.replace(" ", "T")));
    }),
  ];
  return [pass(`the first ends in ${counted(daysTo(Math.min(...ends)), "day")}`), ...findings];
}

function kubeconfigWorks({ kubeconfig, inventory }: Evidence): Finding {
  if (kubeconfig instanceof Error) return unknown(kubeconfig.message);
  const { signIn, viaProxy } = kubeconfig;
  const isOff = inventory.adminKubeconfig === false;
  if (!signIn) return isOff ? unused("the shared one is turned off") : fail("it holds no credential");
  if (succeeded(signIn)) return pass();
  if (signIn.status === 403)
    return fail("it has lost its rights. For a new one, add one to adminKubeconfig.generation and run `pulumi up`");
  if (signIn.status === 401) return fail("the API server does not accept it");
  if (signIn.status !== 0) return unknown(describe(signIn));
  // A private API is out of this machine's reach by design, unless a proxy was named as the way there.
  return viaProxy
    ? unknown(`not reached through the proxy: ${signIn.message}`)
    : warn(`not tried, as this machine cannot reach the API (${signIn.message}). --proxy-url gives it a way`);
}

export const upkeepChecks: Check[] = [
  {
    id: "host-drift",
    title: "Hosts are as the last `up` left them",
    judge: (evidence) =>
      onNodes(evidence, (facts, { name }) => {
        const [clusterId, member] = (facts.fields("member")[0] ?? "").split(" ");
        if (clusterId !== evidence.inventory.clusterId || member !== name) {
          return fail(`/etc/bulkhead/member does not name it as ${name} of this cluster`);
        }
        return none(facts, "edited-files", (files) => `${files} changed. Run ${REPAIR}`);
      }),
  },
  {
    id: "node-drift",
    title: "The Nodes are the declared ones, and Ready",
    judge: ({ cluster, inventory }) =>
      given(cluster, (facts) => [
        none(facts, "stray-nodes", (names) => `not declared: ${names}. Run ${REPAIR}`),
        none(facts, "missing-nodes", (names) => `missing: ${names}. Run ${REPAIR}`),
        none(facts, "unready-nodes", (names) => `not Ready: ${names}`),
        none(facts, "skewed-nodes", (names) => `not at ${inventory.kubernetesVersion}: ${names}`),
      ]),
  },
  { id: "expiry", title: "No certificate is near its end", judge: expiry },
  { id: "kubeconfig", title: "The kubeconfig works from here", judge: (evidence) => [kubeconfigWorks(evidence)] },
];
