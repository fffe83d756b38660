#!/bin/bash
# Usage: federated-token.sh FILE [SECONDS]. Keeps the job's OIDC token in FILE, until the file is deleted.
# GitHub's token lasts minutes, and the Azure CLI cannot renew a login made with one. Azure's SDK reads this file afresh.
set -euo pipefail
umask 077

write_token() {
  curl -fsS -m 30 --retry 3 -H @- "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=api://AzureADTokenExchange" \
    <<<"Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" | jq -je .value >"$1.new" && mv "$1.new" "$1"
}

write_token "$1"
while sleep "${2:-120}" && [[ -f $1 ]]; do write_token "$1" || true; done </dev/null >/dev/null 2>&1 &
