import net from "node:net";
import * as pulumi from "@pulumi/pulumi";
import type { HostAccess } from "../plan/inventory";

export interface SurveyTarget {
  name: string;
  access: pulumi.Output<HostAccess>;
  /** The survey's environment. A host is surveyed only if a preview knows all of it. */
  settings: pulumi.Output<Record<string, string>>;
}

/** One line of JSON on the socket: first a cluster's names, then each host that the preview knows. */
export type SurveyOffer =
  | { cluster: string; names: string[] }
  | { cluster: string; name: string; access: HostAccess; settings: Record<string, string> };

/**
 * Tells `bulkhead check`, which is running this preview, how to survey the hosts. Before the first `up` no output holds
 * that, and through a socket no key reaches the disk or an argument list.
 */
export function offerSurvey(cluster: string, findTargets: () => SurveyTarget[]): void {
  const path = process.env.BULKHEAD_SURVEY_SOCKET;
  if (!path) return;
  const targets = findTargets();
  // An unknown value never arrives, so there is no last message. Pending writes alone keep the program alive.
  const socket = net.connect(path).unref();
  socket.on("error", (error) => {
    throw new pulumi.RunError(`BULKHEAD_SURVEY_SOCKET is set, but \`bulkhead check\` is not there: ${error.message}`);
  });
  const send = (offer: SurveyOffer): void => void socket.write(`${JSON.stringify(offer)}\n`);
  send({ cluster, names: targets.map(({ name }) => name) });
  for (const { name, access, settings } of targets) {
    pulumi.output({ access, settings }).apply((known) => send({ cluster, name, ...known }));
  }
}
