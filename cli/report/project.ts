import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";

export interface Project {
  name: string;
  folder: string;
  file: string;
  /** The program's file or folder. */
  main: string;
  /** Where a stack's config is, or would be. */
  configFile(stack: string): string;
}

/** Pulumi reads YAML 1.1. */
export function readYaml<T>(file: string): Partial<T> {
  return (YAML.parse(fs.readFileSync(file, "utf8"), { version: "1.1", prettyErrors: false }) as T | null) ?? {};
}

export function findProject(folder: string): Project | undefined {
  const file = path.resolve(folder, "Pulumi.yaml");
  if (!fs.existsSync(file)) return undefined;
  const { name = "", main = ".", stackConfigDir = "." } = readYaml<Record<string, string>>(file);
  return {
    name,
    folder: path.dirname(file),
    file,
    main: path.resolve(folder, main),
    configFile: (stack) => path.resolve(folder, stackConfigDir, `Pulumi.${stack.split("/").at(-1)}.yaml`),
  };
}
