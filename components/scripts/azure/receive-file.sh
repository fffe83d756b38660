#!/bin/bash
# Fetches BLOB_URL, checks it against SHA256 and decrypts it with PASSWORD to FILE, which appears whole or not at all.
set -euo pipefail
umask 077

ciphertext=$(mktemp -p /var/tmp)
trap 'rm -f -- "$ciphertext" "$FILE.part"' EXIT
# The URL is a credential, so it stays out of the argument list.
printf 'url = "%s"\n' "$BLOB_URL" | curl --config - --fail --silent --show-error --retry 3 --output "$ciphertext"
[[ $(sha256sum <"$ciphertext") == "$SHA256  -" ]] || { echo "The file was altered on its way. Try again." >&2; exit 1; }
mkdir -p -- "${FILE%/*}"
openssl enc -d -aes-256-ctr -pbkdf2 -nosalt -pass env:PASSWORD <"$ciphertext" >"$FILE.part"
mv -- "$FILE.part" "$FILE"
