#!/bin/bash
# One path serves promotion, new settings, renewal and upgrade, so all of them roll back the same way.
# shellcheck source=control-plane-files.sh
source /usr/local/lib/bulkhead/control-plane-files.sh
# shellcheck source=etcd.sh
source /usr/local/lib/bulkhead/etcd.sh

last_good=/var/lib/bulkhead/last-good

start_static_pods() {
  local component
  for component in "$@"; do put "staged/manifests/$component.yaml" "$manifests/$component.yaml"; done
}

# The encryption keys are never rolled back: a Secret may be under the new one already.
keep_as_last_good() {
  put kubeadm.yaml "$state/kubeadm.yaml"
  mkdir -p "$last_good"
  (cd /etc/kubernetes && cp --parents manifests/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml \
    api-server/{authentication,admission,audit}.yaml "$last_good")
  record control-plane "$manifests"/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml /etc/kubernetes/api-server/*
}

roll_back() {
  local file
  for file in "$last_good"/*/*; do put "$file" "/etc/kubernetes/${file#"$last_good/"}"; done
  wait_for_static_pods || fail "$1 is down with the old settings too. See /var/log/pods on this host."
  fail "$1 does not start with the new settings, so the old ones are back. Correct the setting named above."
}

promote_to_control_plane() {
  prepare_etcd_directory
  [[ -d /var/lib/etcd/member ]] || within 120 add_etcd_learner ||
    fail "etcd does not take a new member. Every other control plane must be up, or marked lost."
  stage_manifests
  install_api_server_files
  start_static_pods etcd
  within 240 promote_etcd_learner || fail "etcd here does not catch up. Open ports 2379 and 2380 between control planes."
  start_static_pods "${components[@]}"
  wait_for_static_pods || fail "The control plane does not start. Mend the cause shown above."
}

update_static_pods() {
  local component
  stage_manifests
  install_api_server_files
  for component in "${components[@]}"; do
    replace_static_pod "$component" "staged/manifests/$component.yaml" || roll_back "$component"
  done
}

# With expired certificates there may be no quorum until the next control plane has renewed too.
revive() {
  issue_kubelet_client
  stage_manifests
  install_api_server_files
  start_static_pods "${components[@]}"
  install_kubelet_files
  systemctl restart kubelet
  if [[ $CONTROL_PLANES != "$NODE_ADDRESS" ]] && ! within 30 is_serving etcd; then exit 0; fi
  wait_for_static_pods || fail "The control plane does not start with its new certificates. Mend the cause shown above."
}

converge_control_plane() {
  local lapsed=false
  if [[ -d $last_good ]] && { expired /etc/kubernetes/pki/apiserver.crt || expired "$kubelet_client"; }; then lapsed=true; fi
  stage_certificates
  pull_images
  install_certificates
  if [[ ! -d $last_good ]]; then
    promote_to_control_plane
  elif $lapsed; then
    revive
  else
    update_static_pods
  fi
  keep_as_last_good
  within 60 kubeadm init phase upload-config all --config kubeadm.yaml
}
