export type TopologyArgs = object;
