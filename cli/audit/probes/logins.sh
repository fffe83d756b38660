# shellcheck shell=bash
# The SSH keys that this host's accounts hold with no passphrase, and those that they let in. Each is named by a digest.

# Usage: key_ids <KEY_LINES
key_ids() {
  ssh-keygen -lf - | while read -r _ fingerprint _; do
    sha256sum <<<"$fingerprint" | cut -c 1-16
  done
}

# Usage: report_held FOLDER. ssh-keygen refuses a key file that others may read, and a pipe is no such file.
report_held() {
  local file id
  while IFS= read -r -d '' file; do
    for id in $(ssh-keygen -y -P '' -f <(cat -- "$file") | key_ids); do
      fact holds-key "$id" "$file"
    done
  done < <(find "$1" -maxdepth 2 -type f -size -65k -exec grep -lZ -e '-----BEGIN .*PRIVATE KEY-----' {} +)
}

# Usage: report_admitted ACCOUNT FOLDER
report_admitted() {
  local id
  for id in $(find -L "$2"/authorized_keys{,2} -maxdepth 0 -type f -exec awk 1 {} + | key_ids); do
    fact admits-key "$id" "$1"
  done
}

command -v ssh-keygen >/dev/null || exit
while IFS=: read -r account _ _ _ _ home _; do
  [[ -d $home/.ssh ]] || continue
  report_held "$home/.ssh/" </dev/null
  report_admitted "$account" "$home/.ssh" </dev/null
done < <(getent passwd)
fact logins-read
