import fs from "node:fs/promises";
import path from "node:path";
import { cacheDir } from "../paths";
import { cached } from "../setup/cache";
import { condaInstall } from "../setup/download";
import { withLock } from "../setup/lock";
import { isInstalled } from "../setup/machine";
import { run } from "../setup/run";
import { goVersion } from "../versions";

/** A change to a copy of one of the modules that a program depends on. */
export interface GoPatch {
  module: string;
  file: string;
  replace: [from: string, to: string];
  /** The source of a file that goes beside it. */
  addition: string;
}

export interface GoRecipe {
  name: string;
  version: string;
  /** Each is taken at `version`. */
  modules: string[];
  /** The main package of each program, by the program's name. "." is `main`. */
  programs: Record<string, string>;
  /** The source of a main package of the lab's own. */
  main?: string;
  patch?: GoPatch;
  /** Builds in a copy of the first module. Go obeys only the main module's `replace` lines, which these rely on. */
  asMainModule?: boolean;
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
    throw new Error(`This flavour of the lab needs Go. Install Go ${goVersion}, or micromamba to fetch it.`);
  }
  const prefix = await cached({
    name: `go-${goVersion}`,
    activity: `downloading Go ${goVersion}`,
    build: (directory) => condaInstall(directory, [`go=${goVersion}`]),
  });
  return path.join(prefix, "bin/go");
}

type Go = (...args: string[]) => Promise<string>;

async function copyModule(module: string, folder: string, go: Go): Promise<void> {
  const { Dir: released } = JSON.parse(await go("mod", "download", "-json", module)) as { Dir: string };
  await fs.cp(released, folder, { recursive: true });
}

async function patchModule(source: string, patch: GoPatch, go: Go): Promise<void> {
  const file = path.join(source, "patched", patch.file);
  await copyModule(patch.module, path.join(source, "patched"), go);
  const text = await fs.readFile(file, "utf8");
  await fs.rm(file);
  await fs.writeFile(file, text.replace(...patch.replace));
  await fs.writeFile(path.join(path.dirname(file), "lab.go"), patch.addition);
  await go("mod", "edit", `-replace=${patch.module}=./patched`);
}

async function compile(directory: string, recipe: GoRecipe): Promise<void> {
  const { version, modules, programs, main, patch, asMainModule, tags = [], variables = {} } = recipe;
  const program = await goPath();
  const source = path.join(directory, "source");
  const go: Go = (...args) => run(["nice", "-n", "15", program, ...args], { cwd: source, env: goEnvironment });
  await fs.mkdir(source);
  if (asMainModule) {
    await copyModule(`${modules[0]}@v${version}`, source, go);
  } else {
    await go("mod", "init", "lab");
    await go("mod", "edit", ...modules.map((module) => `-require=${module}@v${version}`));
  }
  if (main) await fs.writeFile(path.join(source, "main.go"), main);
  if (patch) await patchModule(source, patch, go);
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

/** The path of a recipe's only program. */
export const goProgram = async (recipe: GoRecipe): Promise<string> =>
  path.join(await goPrograms(recipe), Object.keys(recipe.programs)[0]!);
