#!/bin/bash
# Usage: handle.sh NAME SEQUENCE
# Runs a command as the Run Command handler does, from its settings on disk, and prints its status as JSON.
set -euo pipefail
name=$1 sequence=$2 agent=/var/lib/waagent
cd "$agent"/Microsoft.CPlat.Core.RunCommandHandlerLinux-*/

# This file outlives its command, so a name that is used a second time does not run.
if [[ -e $name.mrseq ]] && (($(<"$name.mrseq") >= sequence)); then
  echo '{"exitCode": 0, "output": "", "error": ""}'
  exit
fi
echo "$sequence" >"$name.mrseq"

settings=$(jq '.runtimeSettings[0].handlerSettings' "config/$name.$sequence.settings")
key=$agent/$(jq -r .protectedSettingsCertThumbprint <<<"$settings")
protected=$(jq -r .protectedSettings <<<"$settings" | base64 -d | openssl cms -decrypt -inform DER -recip "$key.crt" -inkey "$key.prv")
timeout=$(jq '.publicSettings.timeoutInSeconds // 0' <<<"$settings")

folder=$agent/run-command-handler/download/$name/$sequence
install -d -m 0700 "$folder"
cd "$folder"
install -m 0500 <(jq -j .publicSettings.source.script <<<"$settings") script.sh

status=0
(
  unset HOME
  while IFS= read -rd '' assignment; do export "${assignment?}"; done < <(
    printf '%s\n' "$settings" "$protected" |
      jq -j '(.publicSettings.parameters // .protectedParameters // [])[] | select(.value != "") | "\(.name)=\(.value)\u0000"'
  )
  umask 077
  exec </dev/null >stdout 2>stderr
  umask 022
  # As in the handler, a timeout kills only the first process.
  exec timeout --foreground --signal KILL "$timeout" /bin/bash -c "$folder/script.sh"
) || status=$?
jq -n --argjson exitCode "$status" --rawfile output <(tail -c 4096 stdout) --rawfile error <(tail -c 4096 stderr) '$ARGS.named'
