import type { InventoryNode } from "../../components/plan/inventory";
import { isControlPlane } from "./check";

export interface Peers {
  next?: InventoryNode;
  controlPlane?: InventoryNode;
}

/** Where each node sends pod traffic: round a ring, and to a control plane that the ring does not already give it. */
export function peersOf(nodes: InventoryNode[]): Map<string, Peers> {
  const controlPlanes = nodes.filter(isControlPlane);
  return new Map(
    nodes.map((node, index) => {
      const next = nodes.length > 1 ? nodes[(index + 1) % nodes.length] : undefined;
      const others = controlPlanes.filter((other) => other !== node && other !== next);
      return [node.name, { next, controlPlane: others[index % others.length] }];
    }),
  );
}
