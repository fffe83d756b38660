#!/bin/bash
# What sshd does for $ACCOUNT. Every script in this folder follows this one.
set -euo pipefail
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin
# shellcheck disable=SC2034 # set.sh and unset.sh use it.
DROP_IN=/etc/ssh/sshd_config.d/00-bulkhead-$ACCOUNT.conf

fail() {
  echo "$*" >&2
  exit 1
}

# sshd_setting NAME [USER]
sshd_setting() {
  sshd -T -C "user=${2:-$ACCOUNT},host=,addr=" | sed -n "s/^$1 //p"
}

passwd_field() {
  getent passwd "$ACCOUNT" | cut -d: -f"$1"
}

# A line for each key file: "own PATH", or "shared PATH" where other accounts read the same file.
key_files() {
  local home names common name path kind
  home=$(passwd_field 6) || return 0
  names=$(sshd_setting authorizedkeysfile)
  common=$(sshd_setting authorizedkeysfile bulkhead-any-other)
  read -ra names <<<"$names"
  for name in "${names[@]}"; do
    [[ $name != none ]] || continue
    [[ $name == /* || $name == %h* ]] || name=%h/$name
    kind=own
    if [[ $name == *%[uU]* ]]; then
      :
    elif [[ $name == *%h* ]]; then
      (($(getent passwd | cut -d: -f6 | grep -cxF "$home") < 2)) || kind=shared
    elif [[ " $common " == *" $name "* ]]; then
      kind=shared
    fi
    path=${name//%%/$'\1'}
    path=${path//%u/$ACCOUNT}
    path=${path//%U/$(passwd_field 3)}
    path=${path//%h/"$home"}
    path=${path//$'\1'/%}
    # Since OpenSSH 10 a name may be a pattern.
    if [[ $path == *[*?[]* ]]; then
      { compgen -G "$path" || true; } | sed "s/^/$kind /"
    else
      echo "$kind $path"
    fi
  done
}

# Reads with the account's rights, as sshd does, so a link to someone else's file shows nothing.
read_keys() {
  [[ ! -f $1 ]] || setpriv --reuid "$ACCOUNT" --regid "$(passwd_field 4)" --init-groups cat "$1" 2>/dev/null || true
}

key_lines() {
  read_keys "$1" | sed -E '/^\s*(#|$)/d'
}

command -v sshd >/dev/null || fail "sshd is not installed here. Install openssh-server, or leave this host's keys unmanaged."
# sshd -T wants this folder, which is missing while sshd is stopped.
install -d -m 755 /run/sshd
sshd -t || fail "sshd refuses its configuration. Correct it, then try again."
