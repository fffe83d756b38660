#!/bin/bash
# systemd runs this after take.sh, also if that was killed. `bulkhead verify` and `status` read what it writes.
set -euo pipefail

status=/var/lib/bulkhead/backup-status.json

remove_leftovers() {
  rm -f /var/lib/etcd/bulkhead-backup-scheduled{,.part} /var/lib/bulkhead/backups/.new
}

last_success() {
  if [[ -f succeeded ]]; then cat started; else jq -r '.lastSuccess // ""' "$status" 2>/dev/null || true; fi
}

write_status() {
  [[ -s started ]] || date -u +%FT%TZ >started
  [[ -s errors || ($SERVICE_RESULT == success && -f succeeded) ]] || echo "it was cut short ($SERVICE_RESULT)" >errors
  touch errors
  mkdir -p "${status%/*}"
  jq -Rnc --arg success "$(last_success)" --arg attempt "$(<started)" \
    '{ lastSuccess: $success, lastAttempt: $attempt, error: ([inputs] | join("; ")) } | map_values(if . == "" then null else . end)' \
    <errors >"$status.new"
  sync "$status.new"
  mv "$status.new" "$status"
}

remove_leftovers
write_status
