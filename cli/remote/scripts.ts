import { readScript } from "../../components/hosts/scripts";

/** Joins files under cli/ into one script, without their comments. */
export function cliScript(...names: string[]): string {
  return names.map((name) => readScript(`../../cli/${name}`)).join("\n");
}
