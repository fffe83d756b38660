export { pulumiToolchain, type Toolchain } from "./toolchain";
export { LabStack, type RunOptions } from "./toolchain/lab-stack";
