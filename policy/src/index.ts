export { toPolicies } from "./core/policies";
export type { Resource } from "./core/resource";
export { type Context, type Finding, type Rule, type StackFinding, defineRule, quote } from "./core/rule";
export { type PackArgs, servePack } from "./server/serve";
export type { Stack } from "./core/stack";
export { UNKNOWN } from "./core/values";
export { rules } from "./rules";
