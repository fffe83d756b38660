#!/bin/bash
# etcd's JSON gateway does all that membership needs, with no etcdctl on the host.
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh

# Usage: etcd_at ADDRESS PATH [BODY]
etcd_at() {
  local pki=/etc/kubernetes/pki/etcd
  curl -sS --fail-with-body -m 8 --connect-timeout 2 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
    --key $pki/healthcheck-client.key ${3:+-d "$3"} "https://$1:2379/$2"
}

# Usage: etcd_members VERB [BODY]. Asks each control plane until one answers.
etcd_members() {
  local peer reply
  for peer in $CONTROL_PLANES; do
    if reply=$(etcd_at "$peer" "v3/cluster/member/$1" "${2:-{\}}"); then
      echo "$reply"
      return
    fi
    echo "$reply" >&2
  done
  return 1
}

# Usage: etcd_member ADDRESS FIELD. Prints nothing if no member has that address.
etcd_member() {
  etcd_members list '{"linearizable":true}' 2>/dev/null |
    jq -r --arg url "https://$1:2380" ".members[] | select(.peerURLs[0] == \$url) | .$2 // empty"
}

# etcd itself refuses a removal that would cost it quorum.
remove_etcd_member() {
  local id
  id=$(etcd_member "$1" ID) || return
  [[ -z $id ]] || etcd_members remove "{\"ID\":\"$id\"}"
}

# A member that has not started yet has no name, and is this one.
etcd_initial_cluster() {
  etcd_members list '{"linearizable":true}' |
    jq -r --arg name "$NODE_NAME" '[.members[] | "\(.name // $name)=\(.peerURLs[0])"] | join(",")'
}

# A learner has no vote, so a join that fails halfway costs the cluster nothing.
add_etcd_learner() {
  local id
  id=$(etcd_member "$NODE_ADDRESS" ID) || return
  if [[ -z $id ]]; then
    etcd_members add "{\"peerURLs\":[\"https://$NODE_ADDRESS:2380\"],\"isLearner\":true}" || return
  fi
  etcd_initial_cluster >etcd-peers || return
  put etcd-peers "$state/etcd-peers"
}

promote_etcd_learner() {
  local learner
  learner=$(etcd_member "$NODE_ADDRESS" isLearner) || return
  [[ -z $learner ]] || etcd_members promote "{\"ID\":\"$(etcd_member "$NODE_ADDRESS" ID)\"}"
}

# Usage: in_image IMAGE COMMAND...
in_image() {
  ctr -n k8s.io run --rm --mount type=bind,src=/var/lib/bulkhead,dst=/work,options=rbind:rw "$1" "restore-$$-$RANDOM" "${@:2}"
}

# Prints an image and its program. Images before 3.5.24-0 and 3.6.5-0 lack etcdutl, and etcdctl restores only up to 3.5.
restore_tool() {
  local image
  image=$(kubeadm config images list --config kubeadm.yaml | grep /etcd:)
  if in_image "$image" etcdutl version >/dev/null 2>&1; then
    echo "$image etcdutl"
  elif [[ $image =~ :v?3\.5\. ]]; then
    echo "$image etcdctl"
  else
    jq '.etcd.local.imageTag = "3.6.5-0"' cluster.json >restore.json
    pull_images restore.json
    echo "${image%:*}:3.6.5-0 etcdutl"
  fi
}

restore_etcd() {
  local tool
  tool=$(restore_tool)
  rm -rf /var/lib/bulkhead/restored
  # Moving the revision on makes every client's cache start afresh.
  quietly in_image "${tool% *}" "${tool#* }" snapshot restore /work/restore.db --data-dir /work/restored \
    --bump-revision 1000000000 --mark-compacted \
    --name "$NODE_NAME" --initial-cluster "$NODE_NAME=https://$NODE_ADDRESS:2380" \
    --initial-advertise-peer-urls "https://$NODE_ADDRESS:2380"
  mv /var/lib/bulkhead/restored/member /var/lib/etcd/
  rmdir /var/lib/bulkhead/restored
}
