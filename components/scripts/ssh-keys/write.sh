#!/bin/bash
# Changes key files as root, in folders where the account may have planted links.

# Runs a command with the rights of whoever owns the working directory.
as_owner() {
  setpriv --reuid "$(stat -c %u .)" --regid "$(stat -c %g .)" --clear-groups "$@"
}

# Goes down to a folder one name at a time, making what is missing. Only root's links are followed; others are removed.
enter() {
  local names name parent
  IFS=/ read -ra names <<<"$1"
  cd /
  for name in "${names[@]}"; do
    parent=${PWD%/}
    if [[ -z $name || $name == . ]]; then
      continue
    elif [[ -O . ]]; then
      [[ -d $name ]] || mkdir -m 755 -- "$name"
      cd -P "./$name" || exit
    else
      [[ ! -L $name ]] || rm -- "$name"
      [[ -d $name ]] || as_owner mkdir -m 700 -- "$name"
      cd -P "./$name" || exit
      [[ $PWD == "$parent/$name" ]] || fail "$parent/$name changed under this step. Stop what changes it, then try again."
    fi
  done
}

# write_keys PATH <TEXT replaces the file in one move, so that no login meets half of it.
write_keys() (
  enter "${1%/*}"
  # sshd reads the file with the account's rights.
  if [[ -O . && $ACCOUNT != root ]]; then umask 022; else umask 077; fi
  [[ -O . ]] || as_owner chmod u+rwx,go-w .
  # shellcheck disable=SC2016 # The inner shell expands it.
  as_owner sh -c 'rm -f .bulkhead-keys && set -C && cat >.bulkhead-keys && mv -fT .bulkhead-keys "./$0"' "${1##*/}" ||
    fail "Could not replace $1. Make it an ordinary file that can be changed, then try again."
)

# Open sessions survive this. A reload would return before it takes effect.
restart_sshd() {
  systemctl -q is-active ssh || return 0
  # Several accounts in a row must not use up systemd's start limit.
  systemctl reset-failed ssh
  systemctl restart ssh
}
