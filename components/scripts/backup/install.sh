#!/bin/bash
# The last part of `settle` where there is a schedule. Each file backup-NAME becomes NAME in $folder.
# shellcheck source=../lib/common.sh
source /usr/local/lib/bulkhead/common.sh
shopt -s nullglob

folder=$state/backup
units=/etc/systemd/system/bulkhead-backup

# Ubuntu has it in universe, which nothing else needs of a mirror.
install_age() {
  local universe=$state/sources/universe.list
  if type -P age >/dev/null; then return; fi
  if grep -qx ID=ubuntu /etc/os-release; then sed 's/ main$/ universe/' "$state/os.list" >"$universe"; fi
  patiently apt-get update || true
  apt_get install age
  rm -f "$universe"
}

install_files() {
  local file
  for file in backup-*; do
    put "$file" "$folder/${file#backup-}"
  done
  put backup.json "$state/backup.json"
  for file in "$folder"/*; do
    [[ -f backup-${file##*/} ]] || rm "$file"
  done
}

start_timer() {
  put_public "$units.service" "$(<backup-take.service)"
  put_public "$units.timer" "$(<backup-take.timer)"
  local files=("$units".{service,timer} "$folder"/*.sh)
  if stale backup-timer "${files[@]}"; then
    forget backup-timer
    systemctl daemon-reload
  fi
  systemctl -q enable --now bulkhead-backup.timer
  record backup-timer "${files[@]}"
}

# A wrong key should fail this `up`, and not some night's backup. But storage that is down must not stop a restore.
try_new_settings() {
  local files=("$state/backup.json" "$folder"/*.{curl,crt})
  stale backup-settings "${files[@]}" || return 0
  forget backup-settings
  if ! systemctl restart bulkhead-backup.service 2>/dev/null; then
    local trouble
    trouble="The first backup with these settings failed: $(jq -r .error /var/lib/bulkhead/backup-status.json)."
    $is_newcomer || fail "$trouble Mend that or the backup setting, then run \`pulumi up\` again."
    echo "bulkhead: warning: $trouble" >&2
  fi
  record backup-settings "${files[@]}"
}

is_newcomer=false
[[ -z $CLUSTER_HAS_BACKUPS || -d $folder ]] || is_newcomer=true
install_age
install_files
start_timer
try_new_settings
