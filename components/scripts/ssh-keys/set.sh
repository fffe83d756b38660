#!/bin/bash
# Gives $ACCOUNT exactly the keys in the file "keys", and no password login.

if [[ -s keys ]] && ! passwd_field 1 >/dev/null; then
  # A group that already has the name may carry rights, as "admin" does on Ubuntu.
  if getent group "$ACCOUNT" >/dev/null; then group=--no-user-group; else group=--user-group; fi
  useradd --create-home --shell /bin/bash --password '*' "$group" "$ACCOUNT"
fi

files=$(key_files)
own=()
while read -r kind path; do
  if [[ $kind == own ]]; then
    own+=("$path")
  elif [[ -n $(key_lines "$path") ]]; then
    fail "The keys in $path open $ACCOUNT and other accounts too. Give each account its own AuthorizedKeysFile."
  fi
done <<<"$files"
[[ ! -s keys || ${#own[@]} != 0 ]] || fail "sshd reads no key file for $ACCOUNT alone. Give it one with AuthorizedKeysFile."

rule=$(printf '%s\n' "# $OWNER" "Match User $ACCOUNT" 'PasswordAuthentication no' 'KbdInteractiveAuthentication no')
[[ $(cat "$DROP_IN" 2>/dev/null) == "$rule" ]] || install -D -m 644 /dev/stdin "$DROP_IN" <<<"$rule"
[[ $(sshd_setting passwordauthentication)$(sshd_setting kbdinteractiveauthentication) == nono ]] ||
  fail "sshd still takes passwords for $ACCOUNT. Start /etc/ssh/sshd_config with 'Include /etc/ssh/sshd_config.d/*.conf'."
[[ /run/sshd.pid -nt $DROP_IN ]] || restart_sshd

for path in "${own[@]}"; do
  if [[ -s keys && $path == "${own[0]}" ]]; then
    write_keys "$path" <keys
  elif [[ -f $path ]]; then
    write_keys "$path" </dev/null
  fi
done

other_ways | sed "s/^/warning: sshd has another way into $ACCOUNT: /" >&2
