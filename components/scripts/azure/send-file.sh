#!/bin/bash
# Encrypts FILE with PASSWORD, puts it at BLOB_URL and prints the ciphertext's checksum.
set -euo pipefail

ciphertext=$(mktemp -p /var/tmp)
trap 'rm -f "$ciphertext"' EXIT
openssl enc -aes-256-ctr -pbkdf2 -nosalt -pass env:PASSWORD <"$FILE" >"$ciphertext"
# The URL is a credential, so it stays out of the argument list.
printf 'url = "%s"\n' "$BLOB_URL" | curl --config - --fail --silent --show-error --retry 3 --output /dev/null \
  --header 'x-ms-version: 2021-08-06' --header 'x-ms-blob-type: BlockBlob' --upload-file "$ciphertext"
sha256sum <"$ciphertext"
