#!/bin/bash
# Makes the first control plane, or restores a backup as one. Pulumi runs it once.
# shellcheck source=../lib/kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh
# shellcheck source=../lib/control-plane.sh
source /usr/local/lib/bulkhead/control-plane.sh

snapshot=/var/lib/bulkhead/restore.db

is_ours || fail "This host is not prepared as that node."
if has_joined; then exit; fi
for peer in $CONTROL_PLANES; do
  if [[ $peer != "$NODE_ADDRESS" ]] && curl -fs -m 3 -o /dev/null --cacert ca.crt "https://$peer:6443/livez"; then exit; fi
done
[[ $MAY_FOUND == true ]] || fail "Older control planes exist and do not answer. Bring one back, or list it first."
if [[ $RESTORED_FROM && $(sha256sum "$snapshot" 2>/dev/null) != "${RESTORED_FROM:0:16}"* ]]; then
  fail "The backup $RESTORED_FROM is not on this host. Run \`bulkhead restore\` with its file."
fi

wait_for_clock
begin_joining
stage_certificates
quietly kubeadm init phase preflight --config kubeadm.yaml
install_certificates
issue_kubelet_client
prepare_etcd_directory
[[ -z $RESTORED_FROM ]] || restore_etcd
stage_manifests
install_api_server_files
start_static_pods "${components[@]}"
quietly kubeadm init phase kubelet-start --config kubeadm.yaml
within 40 kubelet_is_healthy || fail "The kubelet does not start. See 'journalctl -u kubelet', and the kubelet setting."
wait_for_static_pods || fail "The control plane does not start. Mend the cause shown above."
# The kubelet has been backing off from an API server that was not there, and would register up to 10 s late.
systemctl restart kubelet
# kubeadm needs system:masters once, to bind its own admin group. That credential never leaves tmpfs.
quietly staged_phase kubeadm.yaml kubeconfig super-admin
# In a restore the kubelet's part waits for `node`. Up to 1.33 it needs this Node, which the backup's roster refuses.
if [[ $RESTORED_FROM ]]; then parts=kubeadm; else parts=all; fi
within 60 staged_phase kubeadm.yaml upload-config "$parts"
record_control_plane
finish_joining
rm -f "$snapshot"
