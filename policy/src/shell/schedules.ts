import { operands } from "./arguments";
import { type Shell, resolvePath } from "./shell";

/** Tables whose lines name a user between the time and the command. */
const SYSTEM_TABLE = /^\/etc\/(crontab$|cron\.d\/)/;
const USER_TABLE = /^\/(var\/spool\/cron|etc\/crontabs)\//;
const STARTED_BY_THE_HOST = /^\/etc\/(cron\.(hourly|daily|weekly|monthly)\/|(rc\.d\/)?rc\.local$)/;

/** A cron table as a script. `crontab -l` before an added line leaves a placeholder at its start. */
function tableAsScript(table: string, namesUser: boolean): string {
  const commandOf = (line: string): string => {
    if (/^\w+=/.test(line)) return line;
    const words = line.split(/[ \t]+/);
    const command = words.slice((line.startsWith("@") ? 1 : 5) + Number(namesUser)).join(" ");
    return command && !line.startsWith("#") ? `(${command}\n)` : "";
  };
  return table
    .split("\n")
    .map((line) => commandOf(line.replace(/^(\$\{_\d+\})+/, "").trim()))
    .join("\n");
}

/** Notes what `crontab`, `at` or `batch` is given to run later. */
export function noteSchedule(name: string, args: string[], shell: Shell): void {
  if (!/^(crontab|at|batch)$/.test(name)) return;
  const { files, trace } = shell.machine;
  const path =
    name === "crontab"
      ? operands(args.filter((_, index) => args[index - 1] !== "-u"))[0]
      : args.find((_, index) => args[index - 1] === "-f");
  const text = path && path !== "-" ? (files.get(resolvePath(shell, path)) ?? "") : shell.stdin;
  trace.scheduled.push(name === "crontab" ? tableAsScript(text, false) : text);
}

/** What the host will run later because of these files. */
export function* scheduledIn(files: Map<string, string>): Iterable<string> {
  for (const [path, text] of files)
    if (SYSTEM_TABLE.test(path) || USER_TABLE.test(path)) yield tableAsScript(text, SYSTEM_TABLE.test(path));
    else if (STARTED_BY_THE_HOST.test(path)) yield text;
}
