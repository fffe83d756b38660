#!/bin/bash
# The `node` step, apart from the join itself.
# shellcheck source=kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh

check_prepared() {
  is_ours || fail "This host is not prepared as that node. If it was re-imaged, set incarnation: $((INCARNATION + 1))."
}

join_failed() {
  fail "kubeadm could not join. Mend the cause shown above, then run \`pulumi up\` again."
}

# Its kubelet is left to the `kubelet` step.
converge_as_control_plane() {
  converge_containerd
  converge_control_plane
  register_again
  within 60 kubeadm init phase upload-config all --config kubeadm.yaml
}

converge_as_worker() {
  if expired "$kubelet_client"; then enrol_again; fi
  meet_neighbour
  converge_node
}

if [[ $ROLE == control-plane ]]; then
  # shellcheck source=control-plane.sh
  source /usr/local/lib/bulkhead/control-plane.sh
else
  # shellcheck source=neighbour.sh
  source /usr/local/lib/bulkhead/neighbour.sh
fi

converge() {
  if [[ $ROLE == control-plane ]]; then converge_as_control_plane; else converge_as_worker; fi
}
