#!/bin/bash
# shellcheck source=membership.sh
source /usr/local/lib/bulkhead/membership.sh

apply_corefile() {
  [[ -f Corefile ]] || return 0
  jq -n --rawfile text Corefile '{ apiVersion: "v1", kind: "ConfigMap", data: { Corefile: $text },
    metadata: { name: "coredns", namespace: "kube-system", labels: { "bulkhead/corefile": "declared" } } }' >corefile.json
  apply corefile.json
}

# kubeadm refuses to migrate the Corefile of a running CoreDNS that it does not know. Then the Corefile stays as it is.
install_coredns() {
  local phase=(kubeadm init phase addon coredns --config "$state/kubeadm.yaml")
  if "${phase[@]}" >coredns.log 2>&1; then return; fi
  if ! grep -q 'unable to get list of changes' coredns.log; then
    cat coredns.log
    return 1
  fi
  "${phase[@]}" --print-manifest |
    kube create --dry-run=client --validate=false -o json -f - |
    jq 'select(.kind != "ConfigMap") | del(.spec.replicas)' >coredns.json || return
  apply coredns.json
}

has_kube_proxy() {
  api GET /apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy >/dev/null 2>&1
}

install_addons() {
  local running=false
  if has_kube_proxy; then running=true; fi
  if $running && [[ ! -f Corefile ]]; then
    quietly kube -n kube-system delete configmap -l bulkhead/corefile
  fi
  # Before, so that CoreDNS starts with it; after, because kubeadm may migrate it.
  apply_corefile
  within 60 install_coredns
  within 60 kubeadm init phase addon kube-proxy --config "$state/kubeadm.yaml"
  if $running; then
    apply_corefile
    quietly kube -n kube-system rollout restart daemonset kube-proxy
  fi
}

rewrite_secrets() {
  kube get secrets -A -o json >secrets.json || return
  [[ $(jq '.items | length' secrets.json) == 0 ]] || kube replace --validate=false -f secrets.json >/dev/null
}
