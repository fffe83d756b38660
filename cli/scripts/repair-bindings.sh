# shellcheck shell=bash disable=SC2034,SC2154 # api.sh reads $server, $cert and $key, and sets $status and $body.
# Puts the administrators' bindings back, with a system:masters key that only this process ever holds.
# Settings: ADDRESS, SUBJECT, BINDINGS (one JSON object a line).
server=https://$ADDRESS:6443
key=$(openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256)
cert=$(openssl req -new -key <(printf '%s\n' "$key") -subj "$SUBJECT" | sign_for 2)
logger -t bulkhead -p auth.warning "break-glass: repairing the administrators' bindings as $SUBJECT" || true

all=/apis/rbac.authorization.k8s.io/v1/clusterrolebindings
must() {
  call "$@" && return
  [[ $status != 000 ]] || fail "its API server does not answer. Even system:masters needs one: see docs/backup.md"
  fail "its API server gave HTTP $status: $(refusal)"
}

while read -r wanted; do
  name=$(jq -r .metadata.name <<<"$wanted")
  if ! call GET "$all/$name"; then
    must POST "$all" "$wanted"
    echo "$name: created"
  elif jq -e --argjson wanted "$wanted" '.roleRef == $wanted.roleRef and $wanted.subjects - (.subjects // []) == []' \
    <<<"$body" >/dev/null; then
    echo "$name: intact"
  else
    # A binding's role cannot be edited.
    must DELETE "$all/$name"
    must POST "$all" "$wanted"
    echo "$name: replaced"
  fi
done <<<"$BINDINGS"
