# shellcheck shell=bash
# Counts the static tokens in system:masters. Settings: TOKEN_FILE, as the API server's flag names it.

[[ -f $TOKEN_FILE ]] || exit
fact masters-tokens "$(grep -cF system:masters -- "$TOKEN_FILE")"
