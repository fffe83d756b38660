# shellcheck shell=bash disable=SC2016,SC2154 # jq expands its own variables, and api.sh sets $body.
# What `bulkhead status` shows of a node, besides what verify's probes find. Settings: NODE.

report_last_step() {
  local fields
  mapfile -t fields </etc/bulkhead/steps/last || return
  # A power cut leaves no word.
  if [[ ${fields[1]} == running ]] && ! systemctl -q is-active bulkhead-step; then fields[1]=stopped; fi
  fact last-step "${fields[0]}" "${fields[1]}" "${fields[3]}" "${fields[4]}" "${fields[5]:0:300}"
}

report_programs() {
  fact containerd "$(containerd --version | cut -d' ' -f3)"
  fact kubelet "$(kubelet --version | cut -d' ' -f2)"
}

# By the kubelet's own credential, which every node has.
report_node() {
  local fields
  [[ -f /etc/bulkhead/joined ]] || { fact node "not joined" && return; }
  use_kubeconfig /etc/kubernetes/kubelet.conf
  api_call GET "/api/v1/nodes/$NODE" || { fact node "no API" && return; }
  mapfile -t fields < <(jq -r '(if any(.status.conditions[]?; .type == "Ready" and .status == "True") then "Ready" else "NotReady" end),
    (if .metadata.annotations["bulkhead/cordoned"] then "by a step" elif .spec.unschedulable then "by hand" else "" end)' <<<"$body")
  fact node "${fields[@]}"
}

ask_etcd() {
  local pki=/etc/kubernetes/pki/etcd
  curl -q -fs --noproxy '*' -m 5 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt --key $pki/healthcheck-client.key \
    -d '{}' "https://127.0.0.1:2379/v3/$1"
}

report_etcd() {
  local fields
  mapfile -t fields < <(ask_etcd maintenance/status | jq -r '.version, .dbSize, .dbSizeInUse,
    (if .isLearner then "learner" elif .leader == .header.member_id then "leader" else "follower" end), (.errors // [] | join("; "))')
  ((${#fields[@]})) || return
  fact etcd "${fields[@]}"
  mapfile -t fields < <(ask_etcd cluster/member/list | jq -r '.members[] | .name // .peerURLs[0]')
  fact etcd-members "${fields[@]}"
}

report_unfinished_work() {
  use_local_admin && api_call GET /api/v1/namespaces/kube-system || return
  jq -r '.metadata.annotations // {} | to_entries[] | select(.value == "unfinished").key | ltrimstr("bulkhead/")' <<<"$body" |
    list unfinished
}

report_last_step
report_programs
report_node
if [[ $ROLE == control-plane ]]; then
  fact control-plane
  report_etcd
  report_unfinished_work
fi
