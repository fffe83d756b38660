#!/bin/bash
# The start of every step's Run Command. A line that sets $public_files goes before it; forget.sh and the runner follow.
# shellcheck disable=SC2154
set -euo pipefail

# The payload arrives as an environment variable, which every child would inherit. It becomes standard input instead.
payload=${BULKHEAD_PAYLOAD:?did not arrive. Run pulumi up again.}
unset BULKHEAD_PAYLOAD
exec < <(for part in "$public_files" "$payload"; do printf %s "$part" | base64 -d; done | base64 -w0)

# 0.1.0 kept its commands, and erased their settings with a timer.
if [[ -e /etc/systemd/system/bulkhead-forget.timer ]]; then
  systemctl -q disable --now bulkhead-forget.timer
  rm -f /etc/systemd/system/bulkhead-forget.{timer,service} /usr/local/sbin/bulkhead-forget
fi
