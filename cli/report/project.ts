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

/** The nearest project file in `folder` or above it, as Pulumi finds it. */
export function findProjectFile(folder: string): string | undefined {
  const here = path.resolve(folder);
  const file = ["yaml", "yml", "json"].map((type) => path.join(here, `Pulumi.${type}`)).find(fs.existsSync);
  return file ?? (path.dirname(here) === here ? undefined : findProjectFile(path.dirname(here)));
}

export function findProject(from: string): Project | undefined {
  const file = findProjectFile(from);
  if (file === undefined) return undefined;
  const folder = path.dirname(file);
  const { name = "", main = ".", stackConfigDir = "." } = readYaml<Record<string, string>>(file);
  return {
    name,
    folder,
    file,
    main: path.resolve(folder, main),
    configFile: (stack) =>
      path.resolve(folder, stackConfigDir, `Pulumi.${stack.split("/").at(-1)}${path.extname(file)}`),
  };
}
