#!/bin/bash
# Joins a node, or brings one that has joined to the declared version, settings and certificates. This text stands in
# each node's state for the policy pack to read, so all that is not the join is in lib/node.sh.
# shellcheck source=../lib/node.sh
source /usr/local/lib/bulkhead/node.sh
trap "rm -f enrolment.conf /etc/kubernetes/bootstrap-kubelet.conf /run/bulkhead/bootstrap.conf" EXIT

join_cluster() {
  check_may_join
  begin_joining
  mark_not_ready
  # kubeadm insists on this path, but what it writes there lands on tmpfs and goes with the step.
  ln -sf /run/bulkhead/bootstrap.conf /etc/kubernetes/bootstrap-kubelet.conf
  quietly kubeadm join --discovery-file enrolment.conf --node-name "$NODE_NAME" \
    --cri-socket "$cri_socket" --patches "$kubelet_patches" --ignore-preflight-errors "$IGNORE_PREFLIGHT" || join_failed
  finish_joining
}

check_prepared
wait_for_clock
write_enrolment_config
has_joined || join_cluster
converge
