# shellcheck shell=bash disable=SC2016,SC2154 # jq expands its own variables, and api.sh sets $status and $body.
# What holds for the whole cluster, asked of one control plane. Settings: ADDRESS, DECLARED_NODES, VERSION.

# Usage: as_node NAME METHOD PATH [BODY]
as_node() {
  api_call "$2" "$3" "${4-}" -H "Impersonate-User: system:node:$1" -H 'Impersonate-Group: system:nodes'
}

# Sets $node_list.
fetch_nodes() {
  api_call GET /api/v1/nodes
  answer list-nodes
  node_list=$body
  [[ $status == 2* ]]
}

# Usage: query_nodes FILTER. The filter gets the list of Nodes, and $declared.
query_nodes() {
  jq -r '(env.DECLARED_NODES / " ") as $declared | '"$1" <<<"$node_list"
}

report_nodes() {
  list_output stray-nodes query_nodes '[.items[].metadata.name] - $declared | .[]'
  list_output missing-nodes query_nodes '$declared - [.items[].metadata.name] | .[]'
  list_output unready-nodes query_nodes '.items[]
    | select(any(.status.conditions[]?; .type == "Ready" and .status == "True") | not)
    | .metadata.name | select(IN($declared[]))'
  list_output skewed-nodes query_nodes '.items[] | select(.metadata.name | IN($declared[]))
    | .metadata.name + " " + .status.nodeInfo.kubeletVersion
    | select(test(" v" + env.VERSION + "([-+]|$)") | not)'
}

try_undeclared_node() {
  as_node bulkhead-verify-undeclared POST '/api/v1/nodes?dryRun=All' \
    '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "bulkhead-verify-undeclared"}}'
  answer undeclared-node
}

bootstrap_tokens() {
  api_call GET '/api/v1/namespaces/kube-system/secrets?fieldSelector=type=bootstrap.kubernetes.io/token' || return
  jq -r '.items[].metadata.name' <<<"$body"
}

# Prints namespace and node for each RoleBinding that takes in a node.
node_role_bindings() {
  api_call GET /apis/rbac.authorization.k8s.io/v1/rolebindings || return
  jq -r '[.items[] | .metadata.namespace as $namespace | .subjects[]?.name
    | if startswith("system:node:") then .[12:] elif IN("system:nodes", "system:authenticated") then "any" else empty end
    | $namespace + " " + .] | unique[]' <<<"$body"
}

# A RoleBinding can open one namespace's Secrets to nodes, where no node's own probe would look.
opened_namespaces() {
  local bindings namespace node
  bindings=$(node_role_bindings) || return
  while read -r namespace node && [[ -n $node ]]; do
    as_node "$node" GET "/api/v1/namespaces/$namespace/secrets/bulkhead-verify-of-another-node"
    [[ $status == 40[34] ]] || return
    if [[ $status == 404 ]] || as_node "$node" GET "/api/v1/namespaces/$namespace/secrets?limit=1"; then
      echo "$namespace"
    fi
  done <<<"$bindings"
}

use_local_admin || exit
fetch_nodes || exit
report_nodes
try_undeclared_node
list_output bootstrap-tokens bootstrap_tokens
list_output opened-namespaces opened_namespaces
