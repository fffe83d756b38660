# shellcheck shell=bash
# Surveys each managed account with the script that the SSH keys component supplies. Settings: ACCOUNTS.

report_accounts() {
  local printed code lines
  for ACCOUNT in ${ACCOUNTS-}; do
    printed=$(survey 2>&1)
    code=$?
    mapfile -t lines <<<"$printed"
    fact survey "$ACCOUNT" "$code" "${lines[@]}"
  done
}

report_accounts
