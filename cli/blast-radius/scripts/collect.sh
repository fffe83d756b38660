# shellcheck shell=bash disable=SC2016,SC2154 # jq expands its own variables, and api.sh sets $status and $body.
# Writes $FILE: gzip of one JSON line for each page of each list. Only the fields named here leave this host.

metadata='Accept: application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1'

# Values of variables, arguments and annotations may be secret. `kubectl apply` copies a whole Secret into one.
trimming='
def only($keys): with_entries(select(.key | IN($keys[])));
def meta: .metadata | only(["name", "namespace", "labels", "ownerReferences"]) + { annotations: (.annotations // {} | only([
  "kubernetes.io/config.mirror", "kubernetes.io/service-account.name", "azure.workload.identity/client-id",
  "eks.amazonaws.com/role-arn", "iam.gke.io/gcp-service-account"])) };
def container: only(["envFrom", "securityContext"]) + { env: [.env[]? | select(.valueFrom.secretKeyRef) | { valueFrom }] };
def sources: with_entries(select(.value | type == "object") | .value |= only(["secretName", "secretNamespace", "secretRef", "nodePublishSecretRef",
  "nodeStageSecretRef", "nodeExpandSecretRef", "claimName", "path", "sources"]));
def podspec: only(["nodeName", "serviceAccountName", "hostPID", "imagePullSecrets", "nodeSelector", "tolerations"]) + {
  affinity: (.affinity // {} | only(["nodeAffinity"])),
  containers: [(.containers, .initContainers, .ephemeralContainers)[]? | container],
  volumes: [.volumes[]? | sources + { name }] };
def template: { spec: { template: { spec: (.spec.template.spec | podspec) } } };
'

# Usage: collect NAME PATH JQ_FIELDS [CURL_OPTION...]. The filter gives what to keep of an item besides its metadata.
collect() {
  local page next='' filter="$trimming"'(.metadata.continue // "" | @uri), { list: $name, items: [.items[]? | { metadata: meta } + ('"$3"')] }'
  while :; do
    page=$(api GET "$2" '' -m 120 --compressed -G -d "limit=500&continue=$next" "${@:4}" | jq -cr --arg name "$1" "$filter") ||
      fail "the API server did not list $1. If admin.conf has lost its rights, run \`bulkhead break-glass --repair\`"
    next=${page%%$'\n'*}
    printf '%s\n' "${page#*$'\n'}"
    [[ $next ]] || break
  done
}

collect_workloads() {
  local kind
  collect nodes /api/v1/nodes '{ spec: { taints: (.spec.taints // []) } }'
  collect pods /api/v1/pods '{ spec: (.spec | podspec), status: { phase: .status.phase } }'
  collect persistentvolumes /api/v1/persistentvolumes '{ spec: (.spec | sources + only(["claimRef"])) }'
  collect cronjobs /apis/batch/v1/cronjobs '{ spec: { jobTemplate: (.spec.jobTemplate | template) } }'
  for kind in daemonsets deployments statefulsets; do
    collect $kind /apis/apps/v1/$kind template
  done
}

collect_rights() {
  local kind
  for kind in roles clusterroles rolebindings clusterrolebindings; do
    collect $kind /apis/rbac.authorization.k8s.io/v1/$kind 'only(["rules", "roleRef", "subjects"])'
  done
}

# A later item takes the place of an earlier one of its name. Metadata has no type, so tokens are asked for apart.
collect_names() {
  local kind token=kubernetes.io/service-account-token configmaps=/api/v1/namespaces/kube-system/configmaps
  for kind in namespaces serviceaccounts secrets; do
    collect $kind /api/v1/$kind '{}' -H "$metadata"
  done
  collect secrets /api/v1/secrets "{ type: \"$token\" }" -H "$metadata" -d "fieldSelector=type=$token"
  collect configmaps $configmaps '{}' -H "$metadata"
  collect configmaps $configmaps '{ data: (.data // {}) }' -d labelSelector=bulkhead/lost-node
}

# It holds the defaults of Pod Security, which the API does not serve.
collect_admission_config() {
  local config
  config=$(sed -n 's/^ *- --admission-control-config-file=//p' /etc/kubernetes/manifests/kube-apiserver.yaml | tail -n 1)
  [[ ! -f $config ]] || jq -cRs '{ admission: . }' "$config"
}

remove_interrupted_runs() {
  find "${FILE%/*}" -maxdepth 1 -name 'bulkhead-objects-*' -mmin +60 -delete
}

write_objects() {
  trap '(($? == 0)) || rm -f -- "$FILE"' EXIT
  {
    collect_workloads
    collect_rights
    collect_names
    collect_admission_config
  } | gzip >"$FILE"
}

remove_interrupted_runs
write_objects
