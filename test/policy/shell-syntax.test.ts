import { spawnSync } from "node:child_process";
import { traceJob } from "../../policy/src/shell/trace";

const shown = (script: string) => traceJob({ scripts: [script] }).trace.commands.get("show") ?? [];

/** Bash is the oracle. These scripts touch no file. */
function shownByBash(script: string): string[][] {
  const show = `show() { printf '%s\\0' "$@"; printf '\\1'; }`;
  const { stdout } = spawnSync("bash", ["-c", `${show}\n${script}`], {
    encoding: "utf8",
    env: { PATH: process.env.PATH },
  });
  return stdout
    .split("\x01")
    .slice(0, -1)
    .map((run) => run.split("\0").slice(0, -1));
}

test.each([
  String.raw`show a\ b 'c\d' "e\"\$f\g" $'h\x69\n' "" é`,
  'a="1 2"; show $a "$a" x${a}y "${b:-c d}" ${b:=e} $b "${a:+f}"',
  'a=(1 "2 3"); a+=([2]=4); show "${a[@]}" "${a[1]}"',
  'p=/a/b.conf; show "${p%/*}" "${p%.conf}"',
  'f() { local a=2 b; b=3; show $a $b "$@"; }; a=1; b=0; f x "y z"; show $a $b',
  'export "a=1" b=2; readonly c=$a$b; show $c',
  'a=1; show "$(cat <<E\n\\$a $a \\" b\\\nc\nE\n)" "$(cat <<E\n\\$a b\\\nc\nE\n)"',
  'show "$(cat <<-\'E\'\n\t$a \\$b\n\tE\n)" "$(cat <<<x)" `echo \\`echo y\\``',
  'a=b; show "$(echo 1 | cat | cat)" /none/[a$a]*',
  "true && false || show a && show b; ! true || show c; ! ! true && show d",
  "if false; then show a; elif true; then show b; else show c; fi",
  "set -o pipefail; false | true || show a; set +o pipefail; false | true && show b",
  "for a in 1 2; do show $a; done; until true; do show b; done; time show c",
  "for ((;;)); do show a; break; done; show b",
])("%j is read as Bash runs it", (script) => {
  expect(shown(script)).not.toEqual([]);
  expect(shown(script)).toEqual(shownByBash(script));
});

test.each(["if kubeadm version", 'echo "$(kubeadm version; fi)"'])(
  "the syntax error in %j is not guessed at",
  (script) => {
    expect(traceJob({ scripts: [script] }).trace.unreadable).toEqual([{ hints: "kubeadm" }]);
  },
);
