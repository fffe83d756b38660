import { readScript } from "../hosts/scripts";

const parts = ["findings", "cluster", "network", "firewall", "system", "runtime", "main"];

/** Bash text to run as root, with `prepare`'s settings. It changes nothing, and prints a line for each finding. */
export const surveyScript = (): string =>
  ["lib/common.sh", ...parts.map((part) => `survey/${part}.sh`)].map(readScript).join("\n");
