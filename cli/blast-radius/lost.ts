import type { ConfigMap } from "./objects";

/** The step `admit` leaves a ConfigMap with this label for each node that is marked `lost`. */
export const LOST_LABEL = "bulkhead/lost-node";

/** What a node's pods gave it when it was marked `lost`. */
export interface LostNode {
  name: string;
  controlPlane: boolean;
  lostAt: string;
  secrets: string[];
  accounts: string[];
}

const lines = (text = ""): string[] => text.split("\n").filter(Boolean);

export const lostNodesIn = (configMaps: ConfigMap[]): LostNode[] =>
  configMaps.flatMap(({ metadata, data = {} }) => {
    const name = metadata.labels?.[LOST_LABEL];
    if (!name) return [];
    const { role, lostAt = "", secrets, accounts } = data;
    return { name, controlPlane: role === "control-plane", lostAt, secrets: lines(secrets), accounts: lines(accounts) };
  });
