#!/bin/bash
# The start of every Run Command. AzureHost follows it with a call of forget_settings and with the step's runner.
set -euo pipefail

# The payload arrives as an environment variable, which every child would inherit. It becomes standard input instead.
payload=${BULKHEAD_PAYLOAD:?did not arrive. Run pulumi up again.}
unset BULKHEAD_PAYLOAD
exec < <(printf %s "$payload")

# Usage: forget_settings TEXT_OF_FORGET_SH
forget_settings() {
  local program=/usr/local/sbin/bulkhead-forget unit=/etc/systemd/system/bulkhead-forget
  bash -c "$1" || true
  printf '%s\n' "$1" >"$program"
  systemctl -q is-active bulkhead-forget.timer && return
  printf '%s\n' '[Service]' Type=oneshot LogLevelMax=notice "ExecStart=/bin/bash $program" >"$unit.service"
  printf '%s\n' '[Timer]' OnActiveSec=0 OnUnitInactiveSec=15 AccuracySec=1 '[Install]' WantedBy=timers.target >"$unit.timer"
  systemctl -q enable --now bulkhead-forget.timer
}
