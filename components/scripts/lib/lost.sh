#!/bin/bash
# Records what a node that is marked `lost` could read, while its pods are still there to say so.
# `bulkhead blast-radius NODE` reads the record. Needs membership.sh.
# shellcheck disable=SC2016 # jq expands these.

# Those that the Node authorizer opens to a node: its pods' own, and those of their claims' volumes.
lost_holdings='
def in_volume: .[] | objects | (.secretRef, .nodePublishSecretRef, .nodeStageSecretRef, .nodeExpandSecretRef,
  { name: .secretName, namespace: .secretNamespace }, .sources[]?.secret);
def in_containers: (.containers, .initContainers, .ephemeralContainers)[]? | .env[]?.valueFrom.secretKeyRef, .envFrom[]?.secretRef;
def named($home): select(.name) | "\(.namespace // $home)/\(.name)";
def claims: .metadata.name as $pod | .spec.volumes[]? | if .ephemeral then "\($pod)-\(.name)" else .persistentVolumeClaim.claimName // empty end;
def secrets: .metadata.namespace as $home | (.spec | .imagePullSecrets[]?, in_containers, (.volumes[]? | in_volume)),
  (claims as $claim | $volumes[0].items[].spec | select(.claimRef.namespace == $home and .claimRef.name == $claim) | in_volume)
  | named($home);
[.items[] | select(.metadata.annotations["kubernetes.io/config.mirror"] | not)]
| { secrets: map(secrets), accounts: map("\(.metadata.namespace)/\(.spec.serviceAccountName // "default")") }'

# Usage: save_reply PATH FILE
save_reply() {
  api GET "$1" >"$2"
}

# Adds to the record of the same machine, since a repeated step may find fewer pods.
compose_lost_record() {
  within 60 save_reply "/api/v1/pods?fieldSelector=spec.nodeName=$1" lost-pods.json
  within 60 save_reply /api/v1/persistentvolumes lost-volumes.json
  within 60 save_reply "/api/v1/namespaces/kube-system/configmaps?labelSelector=bulkhead/lost-node=$1" lost-earlier.json
  jq --arg name "$1" --slurpfile known known.json --slurpfile volumes lost-volumes.json \
    --slurpfile records lost-earlier.json "$lost_holdings"' | $known[0][$name] as $node
    | ($node.incarnation | tostring) as $incarnation
    | ([$records[0].items[].data | select(.incarnation == $incarnation)][0] // {}) as $earlier
    | { apiVersion: "v1", kind: "ConfigMap",
      metadata: { name: "bulkhead-lost-\($name)", namespace: "kube-system", labels: { "bulkhead/lost-node": $name } },
      data: (with_entries(.value = (.value + ($earlier[.key] // "" | split("\n")) | unique | join("\n")))
        + { role: $node.role, $incarnation, lostAt: ($earlier.lostAt // (now | todate)) }) }' lost-pods.json >lost.json
}

# On standard error, which is what Pulumi shows.
print_lost_record() {
  jq -r --arg name "$1" '.data | "bulkhead: \($name) is lost. " + (
    if .role == "control-plane" then "If it was breached, rotate trust and every Secret."
    elif .secrets == "" then "Its pods used no Secret."
    else "Rotate the Secrets of its pods: \(.secrets | gsub("\n"; ", "))." end)
    + " `bulkhead blast-radius \($name)` shows what else it could reach."' lost.json >&2
}

# An intruder's admission rule could refuse the record, and that must not keep the node in the cluster.
store_lost_record() {
  within 20 kube apply --server-side --force-conflicts --field-manager bulkhead --validate=false -f lost.json ||
    echo "bulkhead: The record of $1 could not be stored. Keep the list above." >&2
}

record_lost_nodes() {
  local name
  for name in $(query -r 'keys[] | select($declared[.].lost)'); do
    compose_lost_record "$name"
    print_lost_record "$name"
    store_lost_record "$name"
  done
}
