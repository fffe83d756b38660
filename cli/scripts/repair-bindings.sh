# shellcheck shell=bash disable=SC2034,SC2154 # api.sh reads the api_ variables, and sets $status and $body.
# Puts the administrators' bindings back, with a system:masters key that only this process ever holds.
# Settings: ADDRESS, SUBJECT, BINDINGS (one JSON object a line), ONLY_CHECK (the name of one that is not put back).
api_server=$ADDRESS:6443
bindings_path=/apis/rbac.authorization.k8s.io/v1/clusterrolebindings

issue_credential() {
  api_key=$(openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256)
  api_cert=$(openssl req -new -key <(printf '%s\n' "$api_key") -subj "$SUBJECT" | sign_for 2)
}

log_repair() {
  logger -t bulkhead -p auth.warning "break-glass: repairing the administrators' bindings as $SUBJECT" || true
}

call_or_fail() {
  if api_call "$@"; then return; fi
  [[ $status != 000 ]] || fail "its API server does not answer. Even system:masters needs one: see docs/backup.md"
  fail "its API server gave HTTP $status: $(api_error)"
}

# Usage: is_intact WANTED_JSON <FOUND_JSON
is_intact() {
  jq -e --argjson wanted "$1" '.roleRef == $wanted.roleRef and $wanted.subjects - (.subjects // []) == []' >/dev/null
}

# Usage: repair_binding WANTED_JSON
repair_binding() {
  local name
  name=$(jq -r .metadata.name <<<"$1")
  if api_call GET "$bindings_path/$name" && is_intact "$1" <<<"$body"; then
    echo "$name: intact"
  elif [[ $name == "$ONLY_CHECK" ]]; then
    echo "$name: left broken, since a stolen kubeconfig would work again. Add one to adminKubeconfig.generation, or pass --revive-kubeconfig."
  elif [[ $status != 2* ]]; then
    call_or_fail POST "$bindings_path" "$1"
    echo "$name: created"
  else
    # A binding's role cannot be edited.
    call_or_fail DELETE "$bindings_path/$name"
    call_or_fail POST "$bindings_path" "$1"
    echo "$name: replaced"
  fi
}

repair_bindings() {
  local binding
  while read -r binding; do
    repair_binding "$binding"
  done <<<"$BINDINGS"
}

issue_credential
log_repair
repair_bindings
