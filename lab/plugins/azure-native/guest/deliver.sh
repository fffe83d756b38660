#!/bin/bash
# Usage: deliver.sh <LINES, each "NAME.SEQUENCE SETTINGS_JSON"
# Like the agent on each new goal state, writes the settings of every command again and removes those of the deleted.
set -euo pipefail
config=/var/lib/waagent/Microsoft.CPlat.Core.RunCommandHandlerLinux-1.3.28/config
mkdir -p "$config"
cd "$config"

declare -A present
while read -r name json; do
  printf %s "$json" >"$name.settings"
  present[$name.settings]=1
done
shopt -s nullglob
for file in *.settings; do
  [[ ${present[$file]:-} ]] && continue
  rm "$file"
  pkill -KILL -f "^/bin/bash .*/download/${file%%.*}/[0-9]+/script.sh$" || true
done
