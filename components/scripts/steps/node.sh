#!/bin/bash
# Joins a node, or brings one that has joined to the declared version, settings and certificates. A control plane's
# kubelet is left to the `kubelet` step.
# shellcheck source=../lib/kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh
trap 'rm -f enrolment.conf /etc/kubernetes/bootstrap-kubelet.conf' EXIT

is_ours || fail "This host is not prepared as that node. If it was re-imaged, set incarnation: $((INCARNATION + 1))."
wait_for_clock
if ! has_joined; then
  check_may_join
  begin_joining
  mark_not_ready
  # kubeadm insists on this path, but what it writes there lands on tmpfs and goes with the step.
  ln -sf /run/bulkhead/bootstrap.conf /etc/kubernetes/bootstrap-kubelet.conf
  quietly kubeadm join --discovery-file enrolment.conf --node-name "$NODE_NAME" \
    --cri-socket unix:///run/containerd/containerd.sock --ignore-preflight-errors "$IGNORE_PREFLIGHT" ||
    fail "kubeadm could not join. Mend the cause shown above, then run \`pulumi up\` again."
  finish_joining
fi
if [[ $ROLE == control-plane ]]; then
  # shellcheck source=../lib/control-plane.sh
  source /usr/local/lib/bulkhead/control-plane.sh
  converge_containerd
  converge_control_plane
  register_again
  within 60 kubeadm init phase upload-config all --config kubeadm.yaml
else
  # shellcheck source=../lib/neighbour.sh
  source /usr/local/lib/bulkhead/neighbour.sh
  if expired "$kubelet_client"; then enrol_again; fi
  meet_neighbour
  converge_node
fi
