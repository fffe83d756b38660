#!/bin/bash
# The declared sysctls. Each one's earlier value is kept, and put back when it is no longer declared.
# shellcheck source=common.sh
source "${BASH_SOURCE%/*}/common.sh"

sysctl_file=/etc/sysctl.d/zy-bulkhead.conf
sysctl_unit=bulkhead-sysctls.service
earlier_sysctls=$state/sysctls

# Usage: remember_sysctl NAME. An interface's name may hold a slash, which a file's cannot.
remember_sysctl() {
  local value kept=$earlier_sysctls/${1//\//_}
  [[ ! -f $kept ]] || return 0
  value=$(sysctl -n "$1" 2>/dev/null) || fail "This kernel has no sysctl $1. Check its spelling, or load its module at boot."
  put_lines "$kept" "$1=$value"
}

# Usage: restore_sysctls_except NAME...
restore_sysctls_except() {
  local kept
  for kept in "$earlier_sysctls"/*; do
    if [[ ! -f $kept || " $* " == *" $(sed -n '1s/=.*//p' "$kept") "* ]]; then continue; fi
    # Its interface may be gone, and some can only be raised.
    sysctl -qp "$kept" || true
    rm "$kept"
  done
}

remove_sysctls() {
  [[ ! -f /etc/systemd/system/$sysctl_unit ]] || systemctl -q disable --no-reload "$sysctl_unit"
  rm -f "$sysctl_file" "/etc/systemd/system/$sysctl_unit"
  restore_sysctls_except
  [[ ! -f $state/applied/sysctls ]] || forget sysctls
}

apply_sysctls() {
  local name names
  mapfile -t names < <(cut -d= -f1 sysctls.conf)
  for name in "${names[@]}"; do
    remember_sysctl "$name"
  done
  restore_sysctls_except "${names[@]}"
  # Some versions of sysctl exit with 0 after a refusal.
  if ! sysctl -qp sysctls.conf >output 2>&1 || [[ -s output ]]; then fail "The kernel refuses a sysctl: $(<output)"; fi
  put_public "$sysctl_file" "$(<sysctls.conf)"
  put_public "/etc/systemd/system/$sysctl_unit" "$(<"$sysctl_unit")"
  systemctl -q enable --no-reload "$sysctl_unit"
  record sysctls "$sysctl_file"
}

converge_sysctls() {
  if [[ -f sysctls.conf ]]; then apply_sysctls; else remove_sysctls; fi
}
