// Stands in for pulumi-analyzer-policy. The SDK does the work.
import { enterLab } from "../framework/lab-only";
import { sdkCommand } from "./sdk-command";

enterLab();
void import(sdkCommand("run-policy-pack", process.cwd()));
