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

# answer NAME: the outcome of the last API call.
answer() {
  # shellcheck disable=SC2154 # Set by call.
  fact "$1" "$status" "$(refusal | cut -c 1-240)"
}

# key_id <PUBLIC_KEY_PEM: the start of the SHA-256 of its DER.
key_id() {
  sed '/^-----/d' | base64 -d | sha256sum | cut -c 1-16
}
