#!/bin/bash
# The part of `prepare` for further subnets and the virtual IP.
# shellcheck source=common.sh
source ./common.sh

# The preview refuses this too, but it can be skipped.
check_pod_ranges() {
  local moved
  [[ -f $state/joined && -f $state/network-list.json ]] || return 0
  moved=$(jq -r -L . --slurpfile old "$state/network.json" --slurpfile new network.json 'include "facts";
    .members[].address | select([pod_range($old[0])] | length > 0) | select([pod_range($old[0])] != [pod_range($new[0])])' \
    "$state/network-list.json")
  [[ -z $moved ]] || fail "This would change the pod range of ${moved//$'\n'/, }. Put extraNodeSubnets back."
}

install_keepalived() {
  if [[ ! -f virtual-ip ]] || type -P keepalived >/dev/null; then return; fi
  update_package_lists
  apt_get install keepalived
}

# A restart gives the address up for some seconds, so it takes a change to one of these files.
converge_virtual_ip() {
  local unit=bulkhead-virtual-ip
  local files=("$state"/{virtual-ip,keepalived.conf} "/etc/systemd/system/$unit.service" "$toolkit/virtual-ip.sh")
  if [[ -f $state/virtual-ip ]] && ! cmp -s virtual-ip "$state/virtual-ip"; then
    forget virtual-ip
    bash ./virtual-ip.sh down
  fi
  [[ -f virtual-ip ]] || return 0
  put virtual-ip "$state/virtual-ip"
  put keepalived.conf "$state/keepalived.conf"
  put_public "/etc/systemd/system/$unit.service" "$(<$unit.service)"
  systemctl -q enable $unit
  if stale virtual-ip "${files[@]}" || ! systemctl -q is-active $unit; then systemctl restart $unit; fi
  within 20 test -s /run/$unit/vrrp.pid || fail "keepalived does not start. See 'journalctl -u $unit'."
  record virtual-ip "${files[@]}"
}
