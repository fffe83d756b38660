# shellcheck shell=bash disable=SC2034,SC2154 # api.sh reads $server and sets $body.
# What holds for the whole cluster, asked of one control plane. Settings: ADDRESS, DECLARED_NODES, VERSION.
use_kubeconfig /etc/kubernetes/admin.conf || exit
server=https://$ADDRESS:6443
as_node() { call "${@:2:3}" -H "Impersonate-User: system:node:$1" -H 'Impersonate-Group: system:nodes'; }

call GET /api/v1/nodes
answer list-nodes
[[ $status == 2* ]] || exit
nodes() { jq -r '(env.DECLARED_NODES / " ") as $declared | '"$1" <<<"$body"; }
# shellcheck disable=SC2016 # These are jq's variables.
{
  stray=$(nodes '[.items[].metadata.name] - $declared | .[]') && printf %s "$stray" | list stray-nodes
  missing=$(nodes '$declared - [.items[].metadata.name] | .[]') && printf %s "$missing" | list missing-nodes
  unready=$(nodes '.items[] | select(any(.status.conditions[]?; .type == "Ready" and .status == "True") | not)
    | .metadata.name | select(IN($declared[]))') && printf %s "$unready" | list unready-nodes
  skewed=$(nodes '.items[] | select(.metadata.name | IN($declared[])) | .metadata.name + " " + .status.nodeInfo.kubeletVersion
    | select(test(" v" + env.VERSION + "([-+]|$)") | not)') && printf %s "$skewed" | list skewed-nodes
}

as_node bulkhead-verify-undeclared POST '/api/v1/nodes?dryRun=All' \
  '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "bulkhead-verify-undeclared"}}'
answer undeclared-node

if call GET '/api/v1/namespaces/kube-system/secrets?fieldSelector=type=bootstrap.kubernetes.io/token'; then
  tokens=$(jq -r '.items[].metadata.name' <<<"$body") && printf %s "$tokens" | list bootstrap-tokens
fi

# A RoleBinding can open one namespace's Secrets to nodes, where no node's own probe would look.
opened_namespaces() {
  local bound namespace node
  call GET /apis/rbac.authorization.k8s.io/v1/rolebindings || return
  bound=$(jq -r '[.items[] | .metadata.namespace as $namespace | .subjects[]?.name
    | if startswith("system:node:") then .[12:] elif IN("system:nodes", "system:authenticated") then "any" else empty end
    | $namespace + " " + .] | unique[]' <<<"$body") || return
  while read -r namespace node && [[ -n $node ]]; do
    as_node "$node" GET "/api/v1/namespaces/$namespace/secrets/bulkhead-verify-of-another-node" ''
    [[ $status == 40[34] ]] || return
    if [[ $status == 404 ]] || as_node "$node" GET "/api/v1/namespaces/$namespace/secrets?limit=1" ''; then
      echo "$namespace"
    fi
  done <<<"$bound"
}
opened=$(opened_namespaces) && printf %s "$opened" | list opened-namespaces
