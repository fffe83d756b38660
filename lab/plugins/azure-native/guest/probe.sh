#!/bin/bash
# Usage: probe.sh PORT REQUEST_PATH ADDRESS...
# Prints the first backend that is healthy. Without a path, it is one that takes the connection.
set -euo pipefail
port=$1 path=$2
for address in "${@:3}"; do
  if [[ $path ]]; then
    [[ $(curl -s -m 1 -o /dev/null -w '%{http_code}' "http://$address:$port$path") == 200 ]] || continue
  else
    timeout 1 bash -c ": </dev/tcp/$address/$port" 2>/dev/null || continue
  fi
  echo "$address"
  break
done
