#!/bin/bash
# The last stage of a rotation: once no member depends on the old roots, this control plane drops them.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source-path=SCRIPTDIR/../lib source=../lib/control-plane.sh
source /usr/local/lib/bulkhead/control-plane.sh
# shellcheck source=../lib/membership.sh
source /usr/local/lib/bulkhead/membership.sh

members_on_old_roots() {
  api GET /api/v1/nodes >nodes.json
  jq -r --slurpfile known known.json --arg generation "$TRUST_GENERATION" '($known[0] | keys)
    - [.items[].metadata | select(.annotations["bulkhead/trust-generation"] == $generation).name] | join(", ")' nodes.json
}

check_every_member_has_moved() {
  local behind
  [[ -f $rotating ]] || return 0
  behind=$(members_on_old_roots)
  [[ -z $behind ]] ||
    fail "The old roots stay trusted, because these still depend on them: $behind. Bring each back or set \`lost: true\` on it, then run \`pulumi up\` again."
}

token_secrets() {
  kube get secrets -A --field-selector type=kubernetes.io/service-account-token \
    -o 'go-template={{range .items}}{{.metadata.namespace}} {{.metadata.name}}{{"\n"}}{{end}}'
}

# The controller manager fills in a token that is missing.
reissue_token_secrets() {
  local namespace name
  within 60 token_secrets
  mv output token-secrets
  while read -r namespace name; do
    within 20 api PATCH "/api/v1/namespaces/$namespace/secrets/$name" '{"data":{"token":null}}' -o /dev/null ||
      echo "bulkhead: warning: the token in Secret $namespace/$name could not be reissued. Delete it and make it again." >&2
  done <token-secrets
}

# client-go reads its token's file once a minute, and a kubelet may take as long again to write a Secret's.
reissue_tokens() {
  reissue_token_secrets
  [[ -f $rotating ]] || return 0
  if [[ -s token-secrets ]]; then sleep 150; else sleep 65; fi
}

drop_old_roots() {
  [[ -f $rotating ]] || return 0
  drops_old_roots=true converge_control_plane
  # It would notice the new file by itself, but only in a while.
  systemctl restart kubelet
  within 40 curl -fsS -m 2 http://127.0.0.1:10248/healthz || fail "The kubelet does not start. See 'journalctl -u kubelet'."
  end_rotation_here
}

pods_get_new_root_alone() {
  api GET /api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt | jq -r '.data["ca.crt"]' >published.crt && holds ca.crt published.crt
}

# They read the CA when they start, so until then whoever has the old key could pose as the API to them.
restart_addons() {
  local selector
  within 180 pods_get_new_root_alone || fail "The controller manager does not publish the new CA. See its log."
  wait_until_steady
  for selector in 'k8s-app in (kube-proxy,kube-dns)' bulkhead/addon; do
    within 60 kube -n kube-system rollout restart daemonset,deployment -l "$selector"
  done
}

# A restored backup may have brought the old roots back.
finish_rotation() {
  replace_published_roots
  restart_addons
  [[ $(jq .podRange "$state/network.json") != null ]] ||
    echo "bulkhead: warning: restart your CNI's pods now. Some keep a token from the old key on the host, and start no pod until then." >&2
}

read_roster
check_every_member_has_moved
once_for tokens "$TRUST_GENERATION" reissue_tokens
drop_old_roots
[[ $IS_LAST != true ]] || once_for roots "$TRUST_GENERATION" finish_rotation
