#!/bin/bash
# The API server's keys for Secrets.
encryption=/etc/kubernetes/api-server/encryption.yaml

# Usage: providers_in FILE. Prints identity, key1 and so on, starting with the one that writes.
providers_in() {
  grep -oE 'identity"?:|name"?: "?key[0-9]+' "$1" | grep -oE 'identity|key[0-9]+'
}

shed_keys() {
  seq -f key%g "$((OLDEST_KEY - 1))"
}

# Usage: keeps_every_key FILE. Whether it can read all that this API server can, but for the keys that are shed.
keeps_every_key() {
  [[ ! -f $encryption || -z $(comm -23 <(providers_in "$encryption" | sort) <({ providers_in "$1" && shed_keys; } | sort)) ]]
}

# Usage: with_current_writer JSON_FILE. Prints it with this API server's writing key first.
with_current_writer() {
  jq --arg writer "$(providers_in "$encryption" | sed -n 1p)" \
    '.resources[0].providers |= sort_by((.secretbox.keys[0].name // "identity") != $writer)' "$1"
}
