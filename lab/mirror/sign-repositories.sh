#!/bin/bash
# Indexes and signs each OUT/v1.NN/deb as a flat apt repository, with a key that is gone when this script ends.
# OUT/v1.NN/expired holds the signature and key as they were before the key, then good for a year, was extended.
set -euo pipefail
out=$1
created=2024-01-01 last_signed=2024-06-01 extended=2024-12-01

sha256() { sha256sum "$1" | cut -d' ' -f1; }
size() { stat --dereference --format=%s "$1"; }

# Runs gpg with its clock stopped at the date given first.
gpg_at() { gpg --batch --faked-system-time "$(date --utc --date "$1" +%s)!" "${@:2}"; }

index() {
  local package
  for package in "$1"/*.deb; do
    dpkg-deb --field "$package"
    printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "${package##*/}" "$(size "$package")" "$(sha256 "$package")"
  done >"$1/Packages"
}

# Writes to FOLDER the release of the index PACKAGES, signed at DATE, and the key as it now stands.
sign() {
  local folder=$1 packages=$2 date=$3
  mkdir -p "$folder"
  printf 'Origin: Bulkhead lab\nDate: %s\nSHA256:\n %s %s Packages\n' \
    "$(date --utc --date "$date" --rfc-email)" "$(sha256 "$packages")" "$(size "$packages")" >"$folder/Release"
  gpg_at "$date" --clearsign --output "$folder/InRelease" "$folder/Release"
  gpg --armor --export >"$folder/Release.key"
}

# gpg-agent's socket needs a short path.
mount -t tmpfs tmpfs /run
export GNUPGHOME=/run/gnupg
mkdir -m 0700 "$GNUPGHOME"
gpg_at "$created" --passphrase '' --quick-generate-key 'Bulkhead lab' ed25519 sign 1y
gpg --with-colons --list-keys | awk -F: '$1 == "fpr" { print $10 }' >"$out/fingerprint"

for minor in "$out"/v*; do
  index "$minor/deb"
  sign "$minor/expired" "$minor/deb/Packages" "$last_signed"
done

gpg_at "$extended" --quick-set-expire "$(<"$out/fingerprint")" never
for minor in "$out"/v*; do
  sign "$minor/deb" "$minor/deb/Packages" now
done
