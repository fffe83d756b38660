#!/bin/bash
# shellcheck source=common.sh
source ./common.sh

# Somebody else's apt would have needrestart restart the unit that a step runs in, or the agent that waits for it.
hold_back_needrestart() {
  # shellcheck disable=SC2016 # It is Perl.
  put_lines /etc/needrestart/conf.d/bulkhead.conf '$nrconf{override_rc}{qr(^bulkhead-)} = 0;' \
    '$nrconf{override_rc}{qr(^wa(linux)?agent)} = 0 if -d "/run/bulkhead";' '1;'
  chmod go+rX /etc/needrestart{,/conf.d{,/bulkhead.conf}}
}

wait_for_cloud_init() {
  if ! command -v cloud-init >/dev/null || [[ -f /run/cloud-init/result.json ]]; then return; fi
  # It may be upgrading packages.
  [[ ! -d /etc/needrestart ]] || hold_back_needrestart
  cloud-init status --wait >/dev/null || true
}

pass_survey() {
  bash ./survey >findings
  sed -n "s/^warning\t\([^\t]*\)\t/bulkhead: $NODE_NAME: warning: [\1] /p" findings >&2
  grep -q ^obstacle findings || return 0
  fail "Nothing was changed on this host, because:"$'\n'"$(sed -n 's/^obstacle\t\([^\t]*\)\t/- [\1] /p' findings)"
}

claim_host() {
  # Until it has joined, the ranges may have been corrected.
  if [[ ! -f $state/joined && -f $state/network.json ]] && ! cmp -s network.json "$state/network.json"; then
    bash ./network.sh down
  fi
  install -d -m 700 "$state"
  put_lines "$state/member" "$CLUSTER_ID $NODE_NAME $INCARNATION"
  put_lines "$state/fixed" "$FIXED_SETTINGS"
}

install_toolkit() {
  local file
  for file in *.sh *.jq; do
    [[ $file == step.sh || ! -f $file ]] || put "$file" "$toolkit/$file"
  done
  # After a power cut no trap runs, so the next boot cleans up.
  put_public /etc/tmpfiles.d/bulkhead.conf 'r! /etc/kubernetes/'{bootstrap-kubelet,super-admin}.conf
}

install_units() {
  local lines=('[Unit]' 'After=containerd.service' '[Service]' "UnsetEnvironment=${proxy_variables[*]}") unit
  for unit in bulkhead-*.service; do put_public "/etc/systemd/system/$unit" "$(<"$unit")"; done
  if [[ $SWAP == off ]]; then
    # Before every start, since swap comes back by more routes than fstab.
    lines+=('ExecStartPre=/sbin/swapoff -a')
    swapoff -a
  fi
  put_lines /etc/systemd/system/kubelet.service.d/20-bulkhead.conf "${lines[@]}"
  systemctl -q enable --no-reload bulkhead-network containerd kubelet
  [[ ! -f haproxy.cfg ]] || systemctl -q enable --no-reload bulkhead-api
}

# networkd removes routes that it did not make, and reads its own settings only when it starts.
keep_networkd_off_routes() {
  local drop_in=/etc/systemd/networkd.conf.d/bulkhead.conf
  put_public "$drop_in" '[Network]' 'ManageForeignRoutes=no'
  stale networkd "$drop_in" || return 0
  if systemctl -q is-active systemd-networkd; then systemctl restart systemd-networkd; fi
  record networkd "$drop_in"
}

start_balancer() {
  put haproxy.cfg "$state/haproxy.cfg"
  if stale balancer "$state/haproxy.cfg" || ! systemctl -q is-active bulkhead-api; then
    systemctl restart bulkhead-api
    record balancer "$state/haproxy.cfg"
  fi
}

start_network() {
  put network.json "$state/network.json"
  put firewall.nft "$state/firewall.nft"
  # Named to be read last, so that `sysctl --system` and a boot leave forwarding on.
  put_public /etc/sysctl.d/zz-bulkhead.conf net.ipv4.{ip_forward,conf.{all,default}.forwarding}=1
  keep_networkd_off_routes
  within 30 systemctl restart bulkhead-network ||
    fail "The pod routes cannot be set: $(journalctl -u bulkhead-network -t bash -n 2 -o cat)"
  [[ ! -f haproxy.cfg ]] || start_balancer
}

# The survey let edits pass because this is a repair. The kubelet restarts without them in its turn.
finish_repair() {
  if [[ $(foreign_kubelet_flags) ]]; then
    cp --backup=numbered /etc/default/kubelet{,.before-bulkhead}
    put_lines /etc/default/kubelet "KUBELET_EXTRA_ARGS=--node-ip=$NODE_ADDRESS --hostname-override=$NODE_NAME"
  fi
  put_lines "$state/repair" "$REPAIR"
  # Pulumi will not run this step again, so a power cut must not undo it.
  sync -f /etc /usr /var/lib
}
