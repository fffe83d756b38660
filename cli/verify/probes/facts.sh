# shellcheck shell=bash
# Probes observe and print facts; cli/verify/checks judges them. A probe that cannot observe prints nothing, and the
# check reports that it could not run. Output is small and never secret, because a transport may cut or log it.
set -uo pipefail
export LC_ALL=C

# fact NAME FIELD...
fact() {
  local IFS=$'\t'
  printf '%s\n' "${*//[[:cntrl:]]/ }"
}

# list NAME <LINES: how many lines there are, and the first few.
list() {
  local lines
  mapfile -t lines < <(sort -u | cut -c 1-110)
  fact "$1" "${#lines[@]}" "${lines[@]:0:4}"
}

# list_output NAME COMMAND...: lists what the command prints, unless it fails.
list_output() {
  local printed
  printed=$("${@:2}") || return
  printf %s "$printed" | list "$1"
}

# answer NAME: the outcome of the last API call.
answer() {
  # shellcheck disable=SC2154 # Set by api_call.
  fact "$1" "$status" "$(api_error | cut -c 1-240)"
}

# Makes the API calls that follow go to this control plane's own API server, as its administrator.
use_local_admin() {
  use_kubeconfig /etc/kubernetes/admin.conf || return
  # shellcheck disable=SC2034 # api.sh reads it.
  api_server=$ADDRESS:6443
}

# key_id <PUBLIC_KEY_PEM: the start of the SHA-256 of its DER.
key_id() {
  sed '/^-----/d' | base64 -d | sha256sum | cut -c 1-16
}
