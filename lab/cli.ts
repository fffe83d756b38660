// What the `bulkhead` command loads from this package. `Lab`, in its cli/lab.ts, is the other side.
import { LabStack, pulumiToolchain } from "./pulumi";
import { labEnv } from "./toolchain";

export { labCommand } from "./command";
export { forgetStack } from "./toolchain/lab-stack";

export const hasStack = (name: string): boolean => LabStack.exists(name);

export const openStack = (name: string): Promise<LabStack> => LabStack.open(name);

export const pulumiEnv = async (): Promise<NodeJS.ProcessEnv> => labEnv(await pulumiToolchain());
