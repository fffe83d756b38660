import { BOOTSTRAP, JOIN, TOKEN, cloudConfig, instance, lines, remote } from "./support/fixtures";
import { describeRule } from "./support/judge";

const script = (...parts: string[]) => remote(lines(...parts));
const RM = `rm -f ${BOOTSTRAP}`;
const TRAP = `trap '${RM}' EXIT`;
const CONFIG = `cat >/tmp/join.yaml <<EOF\nkind: JoinConfiguration\ndiscovery: { bootstrapToken: { token: ${TOKEN} } }\nEOF`;
const [NEVER, ON_SUCCESS] = ["never removes", "only if the join succeeds"];

describeRule("join-credentials-removed", {
  passes: {
    "a trap": script("set -euo pipefail", TRAP, JOIN),
    "a trap that calls a function under sudo": script(
      `tidy() { sudo ${RM}; }`,
      "trap tidy EXIT INT TERM",
      `sudo ${JOIN}`,
    ),
    "a trap on signal 0": script(`trap "${RM}" 0`, JOIN),
    "a trap around a nested shell": script(TRAP, `sudo bash -ec "${JOIN}"`),
    "a trap that keeps the status": script(
      "set -e",
      `end() { local rc=$?; ${RM} || true; exit $rc; }`,
      "trap end EXIT",
      JOIN,
    ),
    "a trap that checks for the file": script(`trap 'if [ -f ${BOOTSTRAP} ]; then ${RM}; fi' EXIT`, JOIN),
    "the same with [[": script(
      `trap '[[ -e ${BOOTSTRAP} ]] && ${RM}; [[ ! -f /tmp/join.yaml ]] || rm /tmp/join.yaml' EXIT`,
      CONFIG,
      "kubeadm join --config /tmp/join.yaml",
    ),
    "a temporary directory": script(
      "dir=$(mktemp -d)",
      `trap '[[ -n $dir ]] && rm -rf "$dir"; ${RM}' EXIT`,
      'cat >"$dir/join.yaml"',
      'kubeadm join --config "$dir/join.yaml"',
    ),
    "a loop over an array": script(
      `files=(${BOOTSTRAP} /tmp/join.yaml)`,
      `trap 'for f in "\${files[@]}"; do shred -u "$f"; done' EXIT`,
      CONFIG,
      "kubeadm join --config=/tmp/join.yaml",
    ),
    "globs and braces": script(
      "trap 'rm -f /etc/kubernetes/bootstrap-*.conf /tmp/{join,init}.yaml' EXIT",
      CONFIG,
      "kubeadm join --config /tmp/join.yaml",
    ),
    "a relative path": script("cd /etc/kubernetes", "trap 'rm bootstrap-kubelet.conf' EXIT", JOIN),
    "a config on standard input": script(TRAP, `kubeadm join --config /dev/stdin <<<'token: ${TOKEN}'`),
    "a systemd stop hook": script(`systemd-run --wait -p 'ExecStopPost=/bin/${RM}' ${JOIN}`),
    "a link into a unit's runtime directory": script(
      `systemd-run -p RuntimeDirectory=join sh -c 'ln -s /run/join/b ${BOOTSTRAP}; ${JOIN}'`,
    ),
    "a unit file's stop hook": instance(
      cloudConfig({
        write_files: [
          { path: "/etc/systemd/system/join.service", content: `[Service]\nExecStart=${JOIN}\nExecStopPost=${RM}` },
        ],
      }),
    ),
    "a trap that guards against running twice": script(
      "done=0",
      `end() { [ $done = 1 ] && return; done=1; ${RM}; }`,
      "trap end EXIT TERM",
      JOIN,
    ),
    "a trap with a switch that is off": script(
      `trap '[[ \${KEEP:-no} != yes && -n ${BOOTSTRAP} ]] && ${RM}' EXIT`,
      JOIN,
    ),
    "a directory found with dirname": script(
      "c=$(mktemp -d)/c",
      `trap '${RM}; dirname $c | xargs rm -r' EXIT`,
      "kubeadm join --config ${c%.bak}",
    ),
    "a join command that is only saved": script(`echo '${JOIN}' >/vagrant/join.sh`),
    "a comment": script(`# ${JOIN}`, "true"),
    "echo and logger text": script(`echo "Now run: ${JOIN}"`, `logger ${JOIN}`, `printf '%s\\n' '${JOIN}' >/etc/motd`),
    "a here-document that is only shown": script("cat <<EOF", JOIN, "EOF"),
    "a function that is never called": script(`join() { ${JOIN}; }`),
    "a printed join command": script("kubeadm token create --print-join-command"),
    "a dry run": script(`${JOIN} --dry-run`),
    "a phase that writes no credential": script("kubeadm join phase control-plane-join etcd"),
  },
  fails: {
    "no removal": [script(`sudo ${JOIN}`), `${NEVER} "${BOOTSTRAP}"`],
    "removal after &&": [script(`${JOIN} && ${RM}`), ON_SUCCESS],
    "removal after set -e": [script("set -e", JOIN, RM), ON_SUCCESS],
    "removal after #!/bin/bash -e": [instance(lines("#!/bin/bash -e", JOIN, RM)), ON_SUCCESS],
    "an interpreter with -e": [remote(lines(JOIN, RM), { interpreter: ["bash", "-e", "-c"] }), ON_SUCCESS],
    "removal after a failing pipeline": [script("set -eo pipefail", `${JOIN} | tee log`, RM), ON_SUCCESS],
    "removal after || exit": [script(`${JOIN} || exit 1`, RM), ON_SUCCESS],
    "removal after a function that exits": [
      script("die() { echo $1; exit 1; }", `if ! ${JOIN}; then die no; fi`, RM),
      ON_SUCCESS,
    ],
    "removal in the then branch": [script(`if ${JOIN}; then ${RM}; fi`), ON_SUCCESS],
    "a trap on ERR alone": [script(`trap '${RM}' ERR`, JOIN), "only if the join fails"],
    "a trap set too late": [script("set -e", JOIN, TRAP), ON_SUCCESS],
    "a trap that is replaced": [script(TRAP, "trap 'echo bye' EXIT", JOIN), NEVER],
    "a trap that is reset": [script(TRAP, "trap - EXIT", JOIN), NEVER],
    "a trap that exec discards": [script(TRAP, `exec ${JOIN}`), NEVER],
    "a trap in a subshell that has ended": [script(`(${TRAP})`, JOIN), NEVER],
    "a trap that only echoes": [script(`trap 'echo ${RM}' EXIT`, JOIN), NEVER],
    "a trap that tests the status": [script(`trap '[ $? = 0 ] && ${RM}' EXIT`, JOIN), "only under a condition"],
    "a trap whose variable was local": [
      script(`main() { local f=${BOOTSTRAP}; trap 'rm $f' EXIT; ${JOIN}; }`, "main"),
      NEVER,
    ],
    "removal of a link alone": [script(`ln -s /root/b ${BOOTSTRAP}`, TRAP, JOIN), `${NEVER} "/root/b"`],
    "a trap that tests a flag of success": [
      script("set -e; ok=0", `trap 'if [ $ok -eq 1 ]; then ${RM}; fi' EXIT`, JOIN, "ok=1"),
      "only under a condition",
    ],
    "a join inside a test": [script(`if [[ -z $(${JOIN}) ]]; then :; fi`), NEVER],
    "removal before the join": [script(RM, JOIN), NEVER],
    "removal in a comment": [script(JOIN, `# ${RM}`), NEVER],
    "a config that stays": [script(TRAP, CONFIG, "kubeadm join --config /tmp/join.yaml"), `${NEVER} "/tmp/join.yaml"`],
    "a discovery file that stays": [script(TRAP, "kubeadm join --discovery-file /root/d.conf"), '"/root/d.conf"'],
    "a token file, when another is removed": [
      script(`trap '${RM} /tmp/other' EXIT`, "kubeadm join a:6443 --token=$(cat /tmp/token)"),
      '"/tmp/token"',
    ],
    "a runtime directory that is preserved": [
      script(
        `systemd-run -p RuntimeDirectory=j -p RuntimeDirectoryPreserve=yes sh -c 'ln -s /run/j/b ${BOOTSTRAP}; ${JOIN}'`,
      ),
      NEVER,
    ],
    "cloud-config that leaves its config in /run": [
      instance(
        cloudConfig({
          write_files: [{ path: "/run/join.yaml", content: `token: ${TOKEN}` }],
          runcmd: ["kubeadm join --config /run/join.yaml && touch /run/done"],
        }),
      ),
      '"/run/join.yaml"',
    ],
  },
  warns: {
    "removal that only a signal skips": [script(JOIN, RM), "signal"],
    "a saved status under set -e": [script("set -e", "rc=0", `${JOIN} || rc=$?`, RM, "exit $rc"), "signal"],
    "a trap on RETURN": [script(`join() { trap '${RM}' RETURN; ${JOIN}; }; join`), "signal"],
    "a retry loop": [script("set -e", `until ${JOIN}; do sleep 5; done`, RM), "signal"],
  },
});
