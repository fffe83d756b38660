#!/bin/bash
# Usage: frontends.sh VISITOR <LINES, each "FRONTEND PROBE_PORT PROBE_PATH BACKEND..." with "-" for no path
# Routes each frontend to the first backend that passes its probe, for requests from this host's second address.
set -euo pipefail
ip address replace "$1/32" dev eth0

is_healthy() {
  if [[ $path == - ]]; then
    timeout 1 bash -c ": </dev/tcp/$1/$port" 2>/dev/null
  else
    [[ $(curl -s -m 1 -o /dev/null -w '%{http_code}' "http://$1:$port$path") == 200 ]]
  fi
}

declare -A served
while read -r frontend port path backends; do
  for backend in $backends; do
    is_healthy "$backend" || continue
    ip route replace "$frontend" via "$backend" src "$1" proto 199
    served[$frontend]=1
    break
  done
done
ip route show proto 199 | while read -r frontend _; do [[ ${served[$frontend]-} ]] || ip route delete "$frontend"; done
