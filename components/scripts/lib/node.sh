#!/bin/bash
# The `node` step, apart from the join itself.
# shellcheck source=kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh

check_prepared() {
  is_ours || fail "This host is not prepared as that node. If it was re-imaged, set incarnation: $((INCARNATION + 1))."
}

# Made here, since it would cost the state the CA's certificate a second time and all of it in base64.
write_enrolment_config() {
  cat enrolment.crt enrolment.key >enrolment.pem
  jq -n --arg server "https://$ENDPOINT" --rawfile ca ca.crt --rawfile cert enrolment.crt --rawfile key enrolment.key '{
    apiVersion: "v1", kind: "Config", "current-context": "cluster",
    clusters: [{ name: "cluster", cluster: { server: $server, "certificate-authority-data": ($ca | @base64) } }],
    users: [{ name: "node", user: { "client-certificate-data": ($cert | @base64), "client-key-data": ($key | @base64) } }],
    contexts: [{ name: "cluster", context: { cluster: "cluster", user: "node" } }]
  }' >enrolment.conf
}

join_failed() {
  fail "kubeadm could not join. Mend the cause shown above, then run \`pulumi up\` again."
}

# Its kubelet is left to the `kubelet` step.
converge_as_control_plane() {
  converge_containerd
  converge_control_plane
  end_abandoned_rotation
  register_again
  within 60 kubeadm init phase upload-config all --config kubeadm.yaml
}

enrol_under_new_roots() {
  put ca.crt /etc/kubernetes/pki/ca.crt
  install_kubelet_files
  enrol_again
}

converge_as_worker() {
  if is_on_old_roots; then
    enrol_under_new_roots
  elif expired "$kubelet_client"; then
    enrol_again
  fi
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
