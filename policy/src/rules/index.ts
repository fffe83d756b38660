import type { Rule } from "../core/rule";
import { sshNotOpenToWorld } from "./ssh/open-port";

export const rules: readonly Rule[] = [sshNotOpenToWorld];
