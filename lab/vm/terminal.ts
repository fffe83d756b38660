import fs from "node:fs";
import path from "node:path";
import { hostDir, type LabHost } from "../hosts/record";
import { loginKeyFile } from "../login";

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** The arguments of ssh that run a command on a guest as root, on a terminal, which its agent cannot give. */
export function terminalArguments({ name, address, hostKey }: LabHost, argv: string[]): string[] {
  const knownHosts = path.join(hostDir(name), "known_hosts");
  fs.writeFileSync(knownHosts, `${address} ${hostKey}\n`);
  const options = [`UserKnownHostsFile="${knownHosts}"`, "IdentitiesOnly=yes", "BatchMode=yes", "LogLevel=ERROR"];
  return [
    ...["-t", "-F", "none", "-i", loginKeyFile, ...options.map((option) => `-o${option}`)],
    ...[`root@${address}`, ...argv.map(quoted)],
  ];
}
