#!/bin/bash
# Makes the first control plane, or restores a backup as one. Pulumi runs it once.
# shellcheck source-path=SCRIPTDIR/../lib source=../lib/kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh
# shellcheck source=../lib/control-plane.sh
source /usr/local/lib/bulkhead/control-plane.sh

snapshot=/var/lib/bulkhead/restore.db

check_prepared() {
  is_ours || fail "This host is not prepared as that node."
}

# Usage: serves_api ADDRESS. Asks anonymously, since this host has no credential yet.
serves_api() {
  local api_server=$1:6443 api_ca=ca.crt api_client=
  api GET /livez '' -m 3 >/dev/null 2>&1
}

exit_if_cluster_exists() {
  local peer
  if has_joined; then exit 0; fi
  for peer in $CONTROL_PLANES; do
    if [[ $peer != "$NODE_ADDRESS" ]] && serves_api "$peer"; then exit 0; fi
  done
}

check_may_found() {
  [[ $MAY_FOUND == true ]] || fail "Older control planes exist and do not answer. Bring one back, or list it first."
}

check_snapshot() {
  [[ $RESTORED_FROM ]] || return 0
  [[ $(sha256sum "$snapshot" 2>/dev/null) == "${RESTORED_FROM:0:16}"* ]] ||
    fail "The backup $RESTORED_FROM is not on this host. Run \`bulkhead restore\` with its file."
}

run_preflight_checks() {
  quietly kubeadm init phase preflight --config kubeadm.yaml
}

restore_snapshot() {
  [[ -z $RESTORED_FROM ]] || restore_etcd
}

start_control_plane() {
  start_static_pods "${components[@]}"
  { jq -c --arg directory "$kubelet_patches" '.patches.directory = $directory' init.json && tail -n +3 kubeadm.yaml; } >patched.yaml
  quietly kubeadm init phase kubelet-start --config patched.yaml
  within 40 kubelet_is_healthy || fail "The kubelet does not start. See 'journalctl -u kubelet', and the kubelet setting."
  wait_for_static_pods || fail "The control plane does not start. Mend the cause shown above."
  # The kubelet has been backing off from an API server that was not there, and would register up to 10 s late.
  systemctl restart kubelet
}

upload_kubeadm_config() {
  local parts=all
  # In a restore the kubelet's part waits for `node`. Up to 1.33 it needs this Node, which the backup's roster refuses.
  [[ -z $RESTORED_FROM ]] || parts=kubeadm
  # kubeadm needs system:masters once, to bind its own admin group. That credential never leaves tmpfs.
  quietly staged_phase kubeadm.yaml kubeconfig super-admin
  within 60 staged_phase kubeadm.yaml upload-config "$parts"
}

remove_snapshot() {
  rm -f "$snapshot"
}

check_prepared
exit_if_cluster_exists
check_may_found
check_snapshot
wait_for_clock
begin_joining
stage_certificates
run_preflight_checks
install_certificates
issue_kubelet_client
prepare_etcd_directory
restore_snapshot
stage_manifests
install_api_server_files
start_control_plane
upload_kubeadm_config
record_control_plane
finish_joining
remove_snapshot
