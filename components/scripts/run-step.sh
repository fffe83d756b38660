#!/bin/bash
# Usage: run-step.sh DEADLINE_SECONDS SCRIPT_TEXT <PAYLOAD
# Runs one step at a time, in a systemd unit. However the step ends, systemd kills what it started and removes its
# working directory, which is the only place where the payload is written.
# Stacks hold this text in steps of their own, which any edit would run again. Add to lib/record-step.sh instead.
set -euo pipefail

# shellcheck disable=SC2016 # The unit's shell expands these.
unpack='
set -euo pipefail
# systemd takes death by one of these signals for success.
trap "exit 1" HUP INT PIPE TERM
exec 3<&0
while read -rd "" kind && read -rd "" name && IFS= read -rd "" value; do
  if [[ $kind == file ]]; then printf %s "$value" >"$name"; else export "$name=$value"; fi
done < <(base64 -d <&3 | gunzip)
[[ $kind == end ]]
printf %s "$BULKHEAD_STEP" >step.sh
env -u BULKHEAD_STEP HOME=/root bash step.sh </dev/null 3<&-
'
exec 9>/run/bulkhead.lock
flock -w "$1" 9 || { echo "Another step is still running on this host. Let it end, then try again." >&2; exit 1; }
# A step whose connection died has lost the lock but may still be at work.
while [[ -d /run/bulkhead ]] && systemctl -q is-active bulkhead-step; do sleep 1; done
systemctl stop bulkhead-step 2>/dev/null || true
# shellcheck disable=SC2016 # systemd expands $UNPACK.
systemd-run --quiet --wait --pipe --collect --unit bulkhead-step -E "UNPACK=$unpack" -E "BULKHEAD_STEP=$2" \
  -p RuntimeDirectory=bulkhead -p RuntimeDirectoryMode=0700 -p WorkingDirectory=/run/bulkhead -p UMask=0077 \
  -p "RuntimeMaxSec=$1" -p TimeoutStopSec=20 -p 'ExecStopPost=-/bin/bash /usr/local/lib/bulkhead/scrub.sh' \
  bash -c '${UNPACK}' || {
  ((SECONDS < $1)) || echo "The step ran past its deadline of $1 s. See 'journalctl' on this host, then try again." >&2
  exit 1
}
