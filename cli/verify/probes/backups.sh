# shellcheck shell=bash
# Whether this control plane's schedule runs, and how its last backup went.

report_timer() {
  fact backup-timer "$(systemctl is-active bulkhead-backup.timer)"
}

report_last_backup() {
  local status=/var/lib/bulkhead/backup-status.json success error
  [[ -f $status ]] || { fact last-backup "" "" && return; }
  success=$(jq -r '.lastSuccess // ""' "$status") && error=$(jq -r '(.error // "")[:240]' "$status") || return
  fact last-backup "$success" "$error"
}

report_timer
report_last_backup
