#!/bin/bash
# Prints how $ACCOUNT can be entered, as "KIND<tab>DETAIL" lines. Changes no key and no setting.

passwd_field 1 >/dev/null && printf 'account\t%s\n' "$ACCOUNT"
files=$(key_files)
while read -r _ path; do
  [[ -n $path ]] || continue
  printf 'file\t%s\n' "$path"
  key_lines "$path" | tr -d '\r' | while read -r line || [[ -n $line ]]; do
    printf 'key\t%.16s\n' "$(printf %s "$line" | sha256sum)"
  done
done <<<"$files"
for name in PasswordAuthentication KbdInteractiveAuthentication; do
  [[ $(sshd_setting "${name,,}") == no ]] || printf 'password\t%s\n' "$name"
done
other_ways | sed 's/^/other\t/'
