import type { Resource } from "../../core/resource";
import { type Finding, defineRule, quote } from "../../core/rule";
import { allCommandsOf, k3sNodesOf } from "../../read/contents";
import { type K3sNode, hasPlaceholder } from "../../shell/machine";
import { cannotVerify } from "../visibility";

type Node = K3sNode & { at: string };
type Kind = "server" | "agent" | "bootstrap";

const SERVER_TOKEN = "the server's own token, with which it can join as a server and read the CA keys";
const CAUSES: Record<Kind, string | undefined> = {
  server: `The agent joins with ${SERVER_TOKEN}.`,
  agent: "The agent joins with the shared agent token, which never expires and stays on the host.",
  bootstrap: undefined,
};

const tokenOf = ({ options }: Node, name = "token"): string | undefined => options.get(name)?.at(-1)?.text;
const inRole = (resource: Resource, role: Node["role"]): Node[] =>
  k3sNodesOf(resource).filter((node) => node.role === role);

/** The password, which is the same in a token's short and full forms. */
export const passwordIn = (token: string | undefined): string | undefined =>
  token && !hasPlaceholder(token) ? token.replace(/^K10\w*::(\w+:)?/, "") : undefined;

/** What a token's own text, or the file that it was read from, says that it is. */
function evidentKind(agent: Node): Kind | undefined {
  const { text = "", origin } = agent.options.get("token")?.at(-1) ?? {};
  const hints = origin?.hints ?? "";
  if (text.includes("::server:") || /server\/token\b|\/node-token\b/.test(hints)) return "server";
  if (text.includes("::node:") || /\/agent-token\b/.test(hints)) return "agent";
  return /(^|::)[a-z0-9]{6}\.[a-z0-9]{16}$/.test(text) || /\btoken create\b/.test(hints) ? "bootstrap" : undefined;
}

/** The passwords seen so far, so that the second of a server and an agent can be stopped. */
const createSeen = (): { servers: Map<string, Kind>; agents: Map<string, Resource>; judged: Set<string> } => ({
  servers: new Map(),
  agents: new Map(),
  judged: new Set(),
});

export const k3sJoinToken = defineRule({
  name: "k3s-join-token",
  description: "A k3s or RKE2 agent joins with a token that expires, and never with the server's own.",
  fix: "Make a token for each join with k3s token create or rke2 token create. At the least, give the servers an agent-token and join with that.",
  severity: "critical",
  level: "advisory",
  guarantee: 2,
  *check(resource, { state }): Iterable<Finding> {
    const { servers, agents, judged } = state(createSeen);
    for (const server of inRole(resource, "server")) {
      const [own, shared] = [passwordIn(tokenOf(server)), passwordIn(tokenOf(server, "agent-token"))];
      if (shared) servers.set(shared, "agent");
      if (!own) continue;
      servers.set(own, "server");
      const agent = agents.get(own);
      if (!agent || agent === resource) continue;
      judged.add(agent.urn);
      yield { at: server.at, cause: `The agent ${quote(agent.name)} joins with ${SERVER_TOKEN}.` };
    }
    for (const agent of inRole(resource, "agent")) {
      const password = passwordIn(tokenOf(agent));
      const kind = servers.get(password ?? "") ?? evidentKind(agent);
      if (kind) judged.add(resource.urn);
      else if (password) agents.set(password, resource);
      if (kind && CAUSES[kind]) yield { at: agent.at, cause: CAUSES[kind] };
    }
  },
  *checkStack({ resources }, { state }) {
    const { servers: passwords, judged } = state(createSeen);
    const servers = resources.flatMap((resource) => inRole(resource, "server"));
    const hasOneToken =
      servers.length > 0 &&
      servers.every((server) => !server.partial && !tokenOf(server, "agent-token")) &&
      !resources.some((resource) => allCommandsOf(resource, /^(k3s|rke2)$/).some(({ args }) => args[0] === "token"));
    for (const resource of resources.filter(({ urn }) => !judged.has(urn)))
      for (const agent of k3sNodesOf(resource)) {
        const { at, role, options } = agent;
        // A token that the preview does not know is judged during the update.
        if (role === "server" || options.get("token")?.at(-1)?.origin.pending) continue;
        const password = passwordIn(tokenOf(agent));
        const kind = password ? passwords.get(password) : hasOneToken ? "server" : undefined;
        if (role && kind) yield { resource, at, cause: CAUSES[kind]! };
        else if (role || options.has("server")) {
          const reason = role ? "the stack does not show which kind it is" : "the node may be a server or an agent";
          yield { resource, ...cannotVerify(at, "the join's token", reason), advisory: true };
        }
      }
  },
});
