# shellcheck shell=bash
# Azure writes every step's protected parameters to disk again with each Run Command. This timer erases them.
fact forget-timer "$(systemctl is-active bulkhead-forget.timer)"
