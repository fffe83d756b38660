// Stands in for pulumi-resource-pulumi-nodejs. The SDK does the work.
import { enterLab } from "../framework/lab-only";
import { sdkCommand } from "./sdk-command";

enterLab();
void import(sdkCommand("dynamic-provider", process.cwd()));
