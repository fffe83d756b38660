#!/bin/bash
# One path serves promotion, new settings, renewal and upgrade, so all of them roll back the same way.
# shellcheck source=control-plane-files.sh
source /usr/local/lib/bulkhead/control-plane-files.sh
# shellcheck source=etcd.sh
source /usr/local/lib/bulkhead/etcd.sh
# shellcheck source=containerd.sh
source /usr/local/lib/bulkhead/containerd.sh

last_good=/var/lib/bulkhead/last-good

start_static_pods() {
  local component
  for component in "$@"; do
    put "staged/manifests/$component.yaml" "$manifests/$component.yaml"
  done
}

# Usage: files_of COMPONENT. Without the encryption keys, which never go back: a Secret may be under the new one already.
files_of() {
  [[ $1 != kube-apiserver ]] || printf 'api-server/%s.yaml\n' authentication admission audit
  echo "manifests/$1.yaml"
}

# Usage: keep_as_last_good COMPONENT...
keep_as_last_good() {
  local component file
  for component in "$@"; do
    for file in $(files_of "$component"); do
      put "/etc/kubernetes/$file" "$last_good/$file"
    done
  done
}

record_control_plane() {
  local extra
  put kubeadm.yaml "$state/kubeadm.yaml"
  keep_as_last_good "${components[@]}"
  remove_unused_extra_files
  mapfile -t extra < <(compgen -G "$extra_files/*/*" || true)
  record control-plane "$manifests"/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml /etc/kubernetes/api-server/* "${extra[@]}"
}

# Only the one that failed. Those before it have served, and an older etcd or API server cannot read what they wrote.
roll_back() {
  local file
  for file in $(files_of "$1"); do
    put "$last_good/$file" "/etc/kubernetes/$file"
  done
  wait_for_static_pods || fail "$1 is down with the old settings too. See /var/log/pods on this host."
  fail "$1 does not start with the new settings, so the old ones are back. Correct the setting named above."
}

promote_to_control_plane() {
  prepare_etcd_directory
  if [[ ! -d /var/lib/etcd/member ]]; then
    within 120 add_etcd_learner ||
      fail "etcd does not take a new member. Every other control plane must be up, or marked lost."
  fi
  stage_manifests
  install_api_server_files
  start_static_pods etcd
  within 240 promote_etcd_learner || fail "etcd here does not catch up. Open ports 2379 and 2380 between control planes."
  start_static_pods "${components[@]}"
  wait_for_static_pods || fail "The control plane does not start. Mend the cause shown above."
}

# Up to 3.5.23, a member may need one more start to put right the record of promoted learners that 3.6 reads.
restart_etcd_before_upgrade() {
  grep -qE 'image: .*/etcd:v?3\.5\.2[0-3]\b' "$manifests/etcd.yaml" || return 0
  grep -qE 'image: .*/etcd:v?3\.6\.' staged/manifests/etcd.yaml || return 0
  cp "$manifests/etcd.yaml" .
  stamp etcd.yaml
  replace_static_pod etcd etcd.yaml || roll_back etcd
}

update_static_pods() {
  local component
  stage_manifests
  restart_etcd_before_upgrade
  for component in "${components[@]}"; do
    [[ $component != kube-apiserver ]] || install_api_server_files
    replace_static_pod "$component" "staged/manifests/$component.yaml" || roll_back "$component"
    keep_as_last_good "$component"
  done
}

# With expired certificates there may be no quorum until the next control plane has renewed too.
recover_from_expiry() {
  issue_kubelet_client
  stage_manifests
  install_api_server_files
  start_static_pods "${components[@]}"
  install_kubelet_files
  systemctl restart kubelet
  if [[ $CONTROL_PLANES != "$NODE_ADDRESS" ]] && ! within 30 is_serving etcd; then exit 0; fi
  wait_for_static_pods || fail "The control plane does not start with its new certificates. Mend the cause shown above."
}

has_expired_certificates() {
  expired /etc/kubernetes/pki/apiserver.crt || expired "$kubelet_client"
}

converge_control_plane() {
  local had_expired=false
  if [[ -d $last_good ]] && has_expired_certificates; then had_expired=true; fi
  stage_certificates
  pull_images kubeadm.yaml
  install_certificates
  if [[ ! -d $last_good ]]; then
    promote_to_control_plane
  elif $had_expired; then
    recover_from_expiry
  else
    update_static_pods
  fi
  record_control_plane
}
