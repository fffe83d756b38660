import fs from "node:fs/promises";
import path from "node:path";
import { cacheDir } from "../paths";
import { cached } from "../setup/cache";
import { condaInstall } from "../setup/download";
import { withLock } from "../setup/lock";
import { isInstalled } from "../setup/machine";
import { run } from "../setup/run";
import { goVersion } from "../versions";

export interface GoRecipe {
  name: string;
  version: string;
  /** Each is taken at `version`. */
  modules: string[];
  /** The main package of each program, by the program's name. "." is `main`. */
  programs: Record<string, string>;
  /** The source of a main package of the lab's own. */
  main?: string;
  tags?: string[];
  /** Values that the linker gives to string variables. */
  variables?: Record<string, string>;
}

const goEnvironment: NodeJS.ProcessEnv = {
  CGO_ENABLED: "0",
  GOWORK: "off",
  GOCACHE: path.join(cacheDir, "go/build"),
  GOPATH: path.join(cacheDir, "go"),
  GOMODCACHE: path.join(cacheDir, "go/modules"),
  // Writable, so that the cache can be deleted. Debugging information would only slow the build.
  GOFLAGS: "-mod=mod -modcacherw -buildvcs=false -trimpath -gcflags=all=-dwarf=false",
};

async function goPath(): Promise<string> {
  if (isInstalled("go")) return "go";
  if (!isInstalled("micromamba")) {
    throw new Error(`The lab's current flavour needs Go. Install Go ${goVersion}, or micromamba to fetch it.`);
  }
  const prefix = await cached({
    name: `go-${goVersion}`,
    activity: `downloading Go ${goVersion}`,
    build: (directory) => condaInstall(directory, [`go=${goVersion}`]),
  });
  return path.join(prefix, "bin/go");
}

async function compile(directory: string, recipe: GoRecipe): Promise<void> {
  const { version, modules, programs, main, tags = [], variables = {} } = recipe;
  const program = await goPath();
  const source = path.join(directory, "source");
  const go = (...args: string[]): Promise<string> =>
    run(["nice", "-n", "15", program, ...args], { cwd: source, env: goEnvironment });
  await fs.mkdir(source);
  await go("mod", "init", "lab");
  await go("mod", "edit", ...modules.map((module) => `-require=${module}@v${version}`));
  if (main) await fs.writeFile(path.join(source, "main.go"), main);
  const linker = ["-s", "-w", ...Object.entries(variables).map(([name, value]) => `-X ${name}=${value}`)];
  for (const [name, from] of Object.entries(programs)) {
    const output = path.join(directory, "bin", name);
    await go("build", `-tags=${tags.join(",")}`, `-ldflags=${linker.join(" ")}`, "-o", output, from);
  }
}

/** The folder that holds the programs of a recipe. Go holds every module against its checksum database. */
export async function goPrograms(recipe: GoRecipe): Promise<string> {
  const built = await cached({
    name: `go-${recipe.name}-${recipe.version}`,
    activity: `compiling ${recipe.name} ${recipe.version}`,
    inputs: recipe,
    // One build fills every core, and the next reuses the packages that they share.
    build: (directory) => withLock("go", () => compile(directory, recipe)),
  });
  return path.join(built, "bin");
}
