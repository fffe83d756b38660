#!/bin/bash
# Indexes and signs each OUT/v1.NN/deb as a flat apt repository, with a key that is gone when this script ends.
set -euo pipefail
out=$1

# gpg-agent's socket needs a short path.
mount -t tmpfs tmpfs /run
export GNUPGHOME=/run/gnupg
mkdir -m 0700 "$GNUPGHOME"
gpg --batch --passphrase '' --quick-generate-key 'Bulkhead lab' ed25519 sign never
gpg --with-colons --list-keys | awk -F: '$1 == "fpr" { print $10 }' >"$out/fingerprint"

sha256() { sha256sum "$1" | cut -d' ' -f1; }
size() { stat --dereference --format=%s "$1"; }

for repository in "$out"/v*/deb; do
  cd "$repository"
  for package in *.deb; do
    dpkg-deb --field "$package"
    printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$package" "$(size "$package")" "$(sha256 "$package")"
  done >Packages
  printf 'Origin: Bulkhead lab\nDate: %s\nSHA256:\n %s %s Packages\n' \
    "$(date --utc --rfc-email)" "$(sha256 Packages)" "$(size Packages)" >Release
  gpg --clearsign --output InRelease Release
  gpg --armor --export >Release.key
done
