#!/bin/bash
# declared.json is what the stack asks for; known.json is the roster's record of the nodes that it has admitted.
# Every control plane runs this in turn. The first does the work, and each checks its own API server.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=api.sh
source /usr/local/lib/bulkhead/api.sh
# shellcheck source=drain.sh
source /usr/local/lib/bulkhead/drain.sh
# shellcheck source=etcd.sh
source /usr/local/lib/bulkhead/etcd.sh
# shellcheck source=marks.sh
source /usr/local/lib/bulkhead/marks.sh
# shellcheck source=published-list.sh
source /usr/local/lib/bulkhead/published-list.sh
# shellcheck source=removal.sh
source /usr/local/lib/bulkhead/removal.sh

export KUBECONFIG=/etc/kubernetes/admin.conf
api_server=127.0.0.1:6443
api_client=admin.pem

kube() {
  kubectl --server "https://$api_server" --cache-dir cache --request-timeout 60s "$@"
}

apply() {
  within 60 kube apply --server-side --force-conflicts --field-manager bulkhead --validate=false -f "$1"
}

read_roster() {
  client_of "$KUBECONFIG" >admin.pem
  within 90 api GET /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies ||
    fail "The API here does not serve admin.conf. If etcd has lost quorum, bring a control plane back; if rights are gone, see \`bulkhead break-glass\`."
  jq '[.items[].metadata | select(.name == "bulkhead-roster").annotations["bulkhead/nodes"]][0] // "{}" | fromjson' \
    output >known.json
}

# Usage: query JQ_OPTION... FILTER. The filter gets the record, and $declared.
query() {
  jq --slurpfile all declared.json "${@:1:$#-1}" "\$all[0] as \$declared | ${*: -1}" known.json
}

roster_revision() {
  query -c 'map_values(select(.admitted)) | keys' | sha256sum | cut -c-8
}

converge_pod_claims() {
  if [[ $(jq .antiSpoofing "$state/network.json") == true ]]; then
    jq -L "$toolkit" --slurpfile facts "$state/network.json" -f "$toolkit/pod-claims.jq" known.json >pod-claims.json
    apply pod-claims.json
  elif [[ $(api_status GET /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/bulkhead-pod-claims) != 404 ]]; then
    # The policy goes last, so an interrupted removal is taken up again.
    within 60 kube delete --ignore-not-found validatingadmissionpolicybinding,validatingadmissionpolicy bulkhead-pod-claims
  fi
}

write_roster() {
  query "$@" >next.json
  mv next.json known.json
  jq --arg revision "$(roster_revision)" -f "$toolkit/roster.jq" known.json >roster.json
  apply roster.json
  reopen_declared_addresses
}

# Usage: roster_is_enforced REVISION. Whether that revision is what refuses a node that is not in it.
roster_is_enforced() {
  [[ $(api POST '/api/v1/nodes?dryRun=All' '{"metadata":{"name":"not.a--node"}}' \
    -H 'Impersonate-User: system:node:not.a--node' -H 'Impersonate-Group: system:nodes') == *"revision $1"* ]]
}

wait_for_roster() {
  within 60 roster_is_enforced "$(roster_revision)" || fail "The roster does not take effect. See the API server's log."
}
