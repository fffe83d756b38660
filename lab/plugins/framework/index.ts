export type { Log } from "./engine-log";
export { requireLabAddress } from "./lab-only";
export { PartialFailure } from "./partial-failure";
export { serveProvider } from "./provider";
export type { Checked, Context, Diff, Provider, ResourceType, Stored } from "./types";
export { changedKeys, failuresOf, hasUnknown, notImplemented, unknown, unknownOutputs } from "./values";
export type { Failure, Properties } from "./values";
