#!/bin/bash
# Erases the protected parameters of every Run Command that has started. The agent keeps them beside the key that
# decrypts them, and when the command is deleted it only unlinks the file.
set -euo pipefail
shopt -s nullglob

agent=${1:-/var/lib/waagent}
sealed='("protectedSettings": *)"[^"]+"'
for file in "$agent"/Microsoft.CPlat.Core.RunCommandHandlerLinux-*/config/*.*.settings; do
  IFS=. read -r name sequence _ <<<"${file##*/}"
  # The handler reads the settings before it opens the script's output.
  [[ -e $agent/run-command-handler/download/$name/$sequence/stdout ]] || continue
  grep -qE "$sealed" "$file" || continue
  rest=$(sed -E "s/$sealed/\1null/" "$file")
  shred --iterations=1 "$file"
  printf %s "$rest" >"$file"
done
