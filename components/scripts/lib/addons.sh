#!/bin/bash
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=membership.sh
source /usr/local/lib/bulkhead/membership.sh

apply_corefile() {
  [[ -f Corefile ]] || return 0
  jq -n --rawfile text Corefile '{ apiVersion: "v1", kind: "ConfigMap", data: { Corefile: $text },
    metadata: { name: "coredns", namespace: "kube-system", labels: { "bulkhead/corefile": "declared" } } }' >corefile.json
  apply corefile.json
}

coredns_phase() {
  kubeadm init phase addon coredns --config "$state/kubeadm.yaml" "$@"
}

coredns_objects() {
  coredns_phase --print-manifest | kube create --dry-run=client --validate=false -o json -f -
}

# kubeadm refuses to migrate the Corefile of a running CoreDNS that it does not know. Then the Corefile stays as it is.
install_stock_coredns() {
  kube -n kube-system delete poddisruptionbudget -l bulkhead/coredns || return
  if coredns_phase >coredns.log 2>&1; then return; fi
  if ! grep -q 'unable to get list of changes' coredns.log; then
    cat coredns.log
    return 1
  fi
  coredns_objects | jq 'select(.kind != "ConfigMap") | del(.spec.replicas)' >coredns.json || return
  apply coredns.json
}

confines_coredns() {
  [[ ${DNS_ON_CONTROL_PLANES-} == true ]]
}

# Prints the tolerations that keep CoreDNS on the control planes, or nothing where it may run anywhere. That is so with
# one control plane, whose every drain would otherwise stop DNS. Tolerating all taints would include a drain's cordon.
coredns_placement() {
  confines_coredns || return 0
  jq -c '[.[] | select(.role == "control-plane" and (.lost | not))] | select(length > 1)
    | [.[].taints[]? | { key, effect, operator: "Exists" }] | unique' declared.json
}

# What the settings' revision knows nothing of. Empty for a stock CoreDNS, so an older cluster's mark still matches.
coredns_revision() {
  ! confines_coredns || echo "-confined$(coredns_placement)"
}

# Without force, so a Corefile that was declared or edited by hand stays as it is.
apply_default_corefile() {
  [[ ! -f Corefile ]] || return 0
  jq 'select(.kind == "ConfigMap")' stock.json |
    kube apply --server-side --field-manager bulkhead-default --validate=false -f - >coredns.log 2>&1 ||
    grep -q 'Apply failed with .* conflict' coredns.log || { cat coredns.log && return 1; }
}

# CoreDNS watches pods for `pods verified` alone, which an imported file may say too.
corefile_needs_pods() {
  jq '[.items[].data // {} | .[]] | any(test("(^|[\n{])\\s*(pods\\s+\"?(verified|\\{)|import\\s)"))' corefile-now.json
}

# Not through kubeadm, which would for a moment give the rights back and let a pod start on a worker.
install_confined_coredns() {
  local replicas placement
  coredns_objects >stock.json && apply_default_corefile || return
  api GET '/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=coredns' >corefile-now.json || return
  replicas=$(api GET '/apis/apps/v1/namespaces/kube-system/deployments?fieldSelector=metadata.name=coredns' |
    jq '.items[0].spec.replicas') || return
  placement=$(coredns_placement) || return
  jq --argjson replicas "$replicas" --argjson tolerations "${placement:-null}" --argjson pods "$(corefile_needs_pods)" '
    select(.kind != "ConfigMap") | del(.metadata.resourceVersion)
    | if .kind == "ClusterRole" and ($pods | not) then .rules[].resources -= ["pods"] else . end
    | if .kind == "Deployment" then .spec.replicas = ($replicas // .spec.replicas) else . end
    | if .kind == "Deployment" and $tolerations then .spec.template.spec |=
      (.nodeSelector["node-role.kubernetes.io/control-plane"] = "" | .tolerations += $tolerations) else . end
    ' stock.json >coredns.json || return
  apply coredns.json && converge_coredns_budget "$placement"
}

# A pod with two cannot be evicted at all.
coredns_has_another_budget() {
  api GET '/apis/policy/v1/namespaces/kube-system/poddisruptionbudgets?labelSelector=!bulkhead/coredns' |
    jq -e 'any(.items[].spec.selector; . == {} or (tojson | contains("kube-dns")))' >/dev/null
}

# Usage: converge_coredns_budget PLACEMENT. Among so few nodes both pods may share one, and a drain must leave one running.
converge_coredns_budget() {
  if [[ -z $1 ]] || coredns_has_another_budget; then
    kube -n kube-system delete poddisruptionbudget -l bulkhead/coredns
    return
  fi
  jq -n '{ apiVersion: "policy/v1", kind: "PodDisruptionBudget",
    metadata: { name: "bulkhead-coredns", namespace: "kube-system", labels: { "bulkhead/coredns": "confined" } },
    spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow", selector: { matchLabels: { "k8s-app": "kube-dns" } } }
    }' >budget.json
  apply budget.json
}

install_coredns() {
  if confines_coredns; then install_confined_coredns; else install_stock_coredns; fi
}

has_kube_proxy() {
  api GET /apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy >/dev/null 2>&1
}

install_addons() {
  local running=false
  if has_kube_proxy; then running=true; fi
  if { $running || [[ $KUBE_PROXY == false ]]; } && [[ ! -f Corefile ]]; then
    quietly kube -n kube-system delete configmap -l bulkhead/corefile
  fi
  # Before, so that CoreDNS starts with it; after, because kubeadm may migrate it.
  apply_corefile
  within 60 install_coredns
  if $running || [[ $KUBE_PROXY == false ]]; then apply_corefile; fi
  if [[ $KUBE_PROXY == false ]]; then
    within 60 kube -n kube-system delete --ignore-not-found daemonset,configmap,serviceaccount kube-proxy
    return
  fi
  within 60 kubeadm init phase addon kube-proxy --config "$state/kubeadm.yaml"
  if $running; then quietly kube -n kube-system rollout restart daemonset kube-proxy; fi
}

rewrite_secrets() {
  kube get secrets -A -o json >secrets.json || return
  [[ $(jq '.items | length' secrets.json) == 0 ]] || kube replace --validate=false -f secrets.json >/dev/null
}
