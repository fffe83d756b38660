#!/bin/bash
# Marks are annotations on kube-system. They tell every control plane what has been done for the whole cluster.
# Part of membership.sh.

mark_of() {
  api GET /api/v1/namespaces/kube-system | jq -r --arg key "bulkhead/$1" '.metadata.annotations[$key] // ""'
}

# Usage: set_mark NAME VALUE
set_mark() {
  within 30 api PATCH /api/v1/namespaces/kube-system \
    "$(jq -nc --arg key "bulkhead/$1" --arg value "$2" '{ metadata: { annotations: { ($key): $value } } }')"
}

# Usage: once_for NAME VALUE COMMAND... Work that is cut off matches no value, so taking the edit back does it again.
once_for() {
  [[ $(mark_of "$1") != "$2" ]] || return 0
  set_mark "$1" unfinished
  "${@:3}"
  set_mark "$1" "$2"
}
