#!/bin/bash
# A node's part in a rotation. By its turn every API server issues from the new roots, so it moves in one go.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=drain.sh
source /usr/local/lib/bulkhead/drain.sh

trust_generation() {
  cat "$state/trust-generation" 2>/dev/null || echo 1
}

is_on_old_roots() {
  [[ $(trust_generation) != "$TRUST_GENERATION" ]]
}

record_trust_generation() {
  put_lines "$state/trust-generation" "$TRUST_GENERATION"
}

# Prints a pod and the file of one of its tokens.
projected_tokens() {
  api GET "/api/v1/pods?fieldSelector=spec.nodeName=$NODE_NAME" | jq -r '.items[]
    | select(.status.phase == "Running" and .metadata.deletionTimestamp == null) | .metadata as $pod
    | .spec.volumes[]? | .name as $volume | .projected.sources[]?.serviceAccountToken // empty
    | "\($pod.namespace)/\($pod.name) /var/lib/kubelet/pods/\($pod.uid)/volumes/kubernetes.io~projected/\($volume)/\(.path)"'
}

# Usage: signer_of TOKEN_FILE
signer_of() {
  jq -Rr 'split(".")[0] | gsub("-"; "+") | gsub("_"; "/") | @base64d | fromjson.kid' "$1" 2>/dev/null
}

tokens_are_new() {
  local pod file
  projected_tokens >tokens || return
  while read -r pod file; do
    if [[ -f $file && $(signer_of "$file") != "$TOKEN_KEY_ID" ]]; then
      echo "Pod $pod holds a token from the old key."
      return 1
    fi
  done <tokens
}

# A kubelet that restarts asks for every token again.
finish_moving_to_new_roots() {
  is_on_old_roots || return 0
  within 240 tokens_are_new || fail "A pod still depends on the old roots. Delete it, then run \`pulumi up\` again."
  # A power cut must not leave the mark without the credentials that it vouches for.
  sync -f /etc/kubernetes /var/lib/kubelet
  record_trust_generation
}
