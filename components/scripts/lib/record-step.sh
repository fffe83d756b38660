#!/bin/bash
# Usage, as a step's first line: source record-step.sh
# Runs the step again as a child, tells Pulumi of each stage that takes a while, and keeps a log for `bulkhead logs`.
# A stage is one of the step's own functions, so no step has to name any.

# The DEBUG trap, before each command of the step. It starts no process.
note_stage() {
  local i name stage=
  # From the outermost call inwards, up to the first that says nothing of what the step is doing.
  for ((i = ${#FUNCNAME[@]} - 1; i > 0; i--)); do
    name=${FUNCNAME[i]}
    case $name in
      main | source | once_for) continue ;;
      within | quietly | patiently | fail | blame | api* | apply | apply_as | apt_get | curl | kube | put* | record | stale | is_* | has_*) break ;;
      # Other functions' arguments may be secret.
      drain | replace_static_pod) if ((i == 1)); then stage_subject=$1; fi && stage="$name ${stage_subject-}" && break ;;
    esac
    if [[ -z $stage && $name != "${stage_entered-}" ]]; then
      stage_entered=$name
      TZ=UTC printf '%(%T)T %s\n' -1 "${name//_/ }" >>"$stage_folder"/step.log
    fi
    stage=$name
  done
  if [[ $stage && $stage != "${stage_now-}" ]]; then
    stage_now=$stage
    echo "${stage//_/ }" >"$stage_folder"/step.stage
  fi
}

if [[ -v STEP_IS_RECORDED ]]; then
  unset STEP_IS_RECORDED
  stage_folder=$PWD
  set -T
  trap '((BASH_SUBSHELL)) || note_stage "${1-}" || :' DEBUG
  return
fi

logs=/etc/bulkhead/steps
began=$EPOCHSECONDS
# Of Bulkhead's steps, only the join stands in full.
step=$(sed -En 's/.*\/step-([a-z-]+)\.sh$/\1/p' step.sh)
step=${step:-node}

# No step prints a secret. This is for what another program may quote when it fails.
hide_secrets() {
  LC_ALL=C sed -E '/BEGIN .*PRIVATE KEY/,/END .*PRIVATE KEY/s/.*/[hidden]/; s#://[^/ ]*@#://[hidden]@#g
    s/((password|secret.?key|access.?key|token|sig|signature)"?[=:] *"?|bearer )[^ "&]+/\1[hidden]/gI
    s#[A-Za-z0-9+/]{40,}[A-Za-z0-9+/=._-]*#[hidden]#g; s/^(.{1000}).+/\1.../'
}

# Usage: keep OUTCOME. A host that is not this node, or not yet, is left as it is.
keep() {
  [[ $(cut -d' ' -f1,2 /etc/bulkhead/member) == "$CLUSTER_ID $NODE_NAME" ]] && { [[ -d $logs ]] || mkdir $logs; } &&
    hide_secrets <step.log | tail -c 65536 >$logs/.new && mv $logs/.new "$logs/$step.log" &&
    printf '%s\n' "$step" "$1" "$began" "$EPOCHSECONDS" "$(<step.stage)" "$(hide_secrets <<<"$reason")" >$logs/.new &&
    mv $logs/.new $logs/last
} 2>/dev/null

# A stage is told of once it is found twice in a row, so a quick step adds nothing to Pulumi's state or to a failure.
look_at_stage() {
  local now
  read -r now <step.stage
  if [[ $now && $now == "$seen" && $now != "$told" ]] && ((++tellings <= 40)); then
    told=$now
    echo "[$NODE_NAME] $now" >&2
    TZ=UTC printf '%(%T)T   still at: %s\n' -1 "$now" >>step.log
  fi
  seen=$now
  # A reset is deleting the folder.
  [[ $step == reset ]] || keep running
}

# A failure shows the end of a command's output. The rest is kept only then, since what succeeds may print anything.
add_whole_output() {
  local last
  last=$(grep -as . output | tail -n 1)
  if [[ $last ]] && grep -qaxFe "$last" step.log && (($(wc -l <output) > 12)); then
    { echo "--- All that the failed command printed:" && tail -c 49152 output && echo "--- $reason"; } >>step.log
  fi
}

# Usage: finish STATUS. It is empty if a signal ended the step.
finish() {
  local outcome=failed
  case $1 in 0) outcome=succeeded ;; '') outcome=stopped ;; esac
  [[ $1 == 0 ]] || add_whole_output
  TZ=UTC printf '%(%T)T The step %s after %s s.\n' -1 $outcome $((EPOCHSECONDS - began)) >>step.log
  if keep $outcome && [[ $1 != 0 ]]; then echo "The whole log of this step: bulkhead logs $NODE_NAME" >&2; fi
  exit "${1:-1}"
}

# Passes on the step's standard error. It outlives whatever ends the step, short of SIGKILL.
follow() {
  local part line='' reason='' seen='' told='' tellings=0 due=0 result
  trap '' HUP INT PIPE TERM
  while :; do
    if ((SECONDS >= due)); then
      look_at_stage
      due=$((SECONDS + 2))
    fi
    IFS= read -rt 2 part
    result=$?
    line+=$part
    ((result <= 128)) || continue
    # The status ends the input, since something that the step started may hold the pipe open.
    part=${line%$'\036'*}
    if [[ $part ]]; then printf '%s\n' "$part" >>step.log && printf '%s\n' "$part" >&2; fi
    [[ $part != "bulkhead: $NODE_NAME: "* ]] || reason=${part#*: *: }
    [[ $part == "$line" ]] || finish "${line##*$'\036'}"
    ((result == 0)) || finish ''
    line=
  done
}

: >step.stage
TZ=UTC printf 'The step %s began on %s at %(%F %T)T UTC.\n' "$step" "$NODE_NAME" "$began" >step.log
exec 4> >(tee -a step.log)
{
  STEP_IS_RECORDED=1 bash step.sh 2>&1 >&4 4>&-
  printf '\036%s\n' $?
} | follow
exit
