#!/bin/bash
# Keeps a named set of objects in the cluster. A ConfigMap lists those that Bulkhead made, and only they are ever deleted.
# Part of optional-addons.sh.
# shellcheck disable=SC2016 # jq expands these.

made_list='/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=bulkhead-made'

# Usage: compare FILTER FILE OTHER_FILE. In the filter, `listed` says whether a reference is in the other file.
# An object that has no namespace may have been given one, which the API server drops.
compare() {
  jq --slurpfile other "$3" 'def id: [(.apiVersion | sub("/?[^/]*$"; "")), .kind, .metadata.name];
    def space: .metadata.namespace // "default";
    def listed: . as $one | any($other[0][]; id == ($one | id) and (.anywhere or $one.anywhere or space == ($one | space)));
    '"$1" "$2"
}

# Drops from wanted.json the kinds that `errors` names as unknown, and fails if it names none.
drop_unknown_kinds() {
  jq --rawfile errors errors 'select("no matches for kind \"\(.kind)\" in version \"\(.apiVersion)\"" | inside($errors) | not)' \
    wanted.json >known-kinds.json && ! cmp -s wanted.json known-kinds.json && mv known-kinds.json wanted.json
}

# Usage: find_objects REFERENCES RESULT. A kind that the cluster does not know has no objects, and makes kubectl print none.
find_objects() {
  jq '.[] | del(.anywhere)' "$1" >wanted.json
  : >found.json
  until [[ ! -s wanted.json ]] || kube get --ignore-not-found -o json -f wanted.json >found.json 2>errors; do
    drop_unknown_kinds || { cat errors && return 1; }
  done
  jq -s '[.[] | if .kind == "List" then .items[] else . end
    | { apiVersion, kind, metadata: (.metadata | { name, namespace }), anywhere: (.metadata.namespace == null) }]' found.json >"$2"
}

read_made() {
  api GET "$made_list" | jq --arg set "$1" '.items[0].data[$set] // "[]" | fromjson' >made.json
}

# Usage: write_made SET <REFERENCES
write_made() {
  jq --arg set "$1" '{ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "kube-system", name: "bulkhead-made" },
    data: (if length > 0 then { ($set): tojson } else {} end) }' >made-list.json
  apply_as "bulkhead-$1" made-list.json 60
}

# Usage: apply_as MANAGER FILE SECONDS. Trying again also serves objects whose definition or webhook comes with them.
apply_as() {
  within "$3" kube apply --server-side --force-conflicts --field-manager "$1" --validate=strict -f "$2"
}

names_in() {
  jq -r '[.[] | "\(.kind) \(.metadata.name)"] | join(", ")' "$1"
}

# Usage: claim_objects SET REFERENCES. Before they are made, or an interrupted step would leave them for good.
# Leaves in foreign.json those that are there already and are somebody else's.
claim_objects() {
  within 60 read_made "$1"
  within 60 find_objects "$2" existing.json
  compare 'map(select(listed | not))' existing.json made.json >foreign.json
  compare 'map(select(listed | not))' "$2" foreign.json >ours.json
  compare 'map(select(listed | not)) + $other[0]' made.json ours.json >claimed.json
}

# Usage: prune_objects SET REFERENCES KINDS_TO_SPARE
prune_objects() {
  within 60 find_objects claimed.json existing.json
  compare 'map(select(listed | not)) | reverse' existing.json "$2" >gone.json
  jq --arg spare "$3" 'map(select(.kind | IN($spare | splits(" "))))' gone.json >spared.json
  compare '.[] | select(listed | not) | del(.anywhere)' gone.json spared.json >doomed.json
  [[ ! -s doomed.json ]] || within 120 kube delete --ignore-not-found --wait=false -f doomed.json
  [[ -z $(names_in spared.json) ]] ||
    echo "bulkhead: warning: left in the cluster, since data may go with them: $(names_in spared.json)." >&2
  compare 'map(select(listed))' existing.json "$2" | write_made "$1"
}
