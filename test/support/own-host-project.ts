// examples/incus as a project of someone else's, outside this package, with a stand-in for the `incus` command.
import { transformFileSync } from "@swc/core";
import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";

const example = path.join(packageRoot, "examples/incus");

export class OwnHostProject {
  readonly folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-own-host-")));
  /** A stack name that no earlier run has left on the backend. */
  readonly stack = path.basename(this.folder);
  readonly bin = this.file("bin");

  /** `incus` is Bash text, which gets the instance as $instance and the command as "$@". */
  constructor(incus: string) {
    // The lab's language host runs JavaScript. The CLI gets the kind as it is, in TypeScript.
    for (const name of ["package.json", "kind.ts", "exec.ts"])
      fs.copyFileSync(path.join(example, name), this.file(name));
    for (const name of ["index", "host", "exec"]) {
      const { code } = transformFileSync(path.join(example, `${name}.ts`), {
        configFile: path.join(packageRoot, ".swcrc"),
      });
      this.write(`program/${name}.js`, code);
    }
    const runtime = "{ name: nodejs, options: { typescript: false } }";
    this.write("Pulumi.yaml", `name: own-host\nmain: program/index.js\nruntime: ${runtime}\n`);
    fs.mkdirSync(this.file("node_modules"));
    fs.symlinkSync(packageRoot, this.file("node_modules/bulkhead"));
    fs.symlinkSync(path.join(packageRoot, "node_modules/@pulumi"), this.file("node_modules/@pulumi"));
    const usage = "[[ $1 == exec && $3 == -- ]] || exit 64\ninstance=$2\nshift 3";
    this.write("bin/incus", `#!/bin/bash\n${usage}\n${incus}\n`, 0o755);
  }

  file(name: string) {
    return path.join(this.folder, name);
  }

  write(name: string, text: string, mode?: number) {
    fs.mkdirSync(path.dirname(this.file(name)), { recursive: true });
    fs.writeFileSync(this.file(name), text, { mode });
  }

  /** Gives what the program printed, or throws it. */
  async run(program: string, args: string[], env: Record<string, string> = {}) {
    const PATH = [this.bin, env.PATH ?? process.env.PATH].join(path.delimiter);
    const { failed, stdout, all } = await execa(program, args, {
      cwd: this.folder,
      // A passphrase in the caller's environment would win over the lab's file.
      env: { PULUMI_CONFIG_PASSPHRASE: undefined, PULUMI_STACK: undefined, ...env, PATH },
      stdin: "ignore",
      all: true,
      reject: false,
    });
    if (failed) throw new Error(`${path.basename(program)} ${args[0]} failed:\n${all?.slice(-6000)}`);
    return stdout;
  }

  bulkhead = (args: string[], env?: Record<string, string>) =>
    this.run(process.execPath, [path.join(packageRoot, "dist/cli/main.js"), ...args], env);

  remove = () => fs.rmSync(this.folder, { recursive: true, force: true });
}
