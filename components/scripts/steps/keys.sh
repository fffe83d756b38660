#!/bin/bash
# Gives each of $ACCOUNTS exactly its keys, and takes Bulkhead's keys from an account that is no longer among them.
# shellcheck source=../lib/accounts.sh
source /usr/local/lib/bulkhead/accounts.sh

read -ra names <<<"$ACCOUNTS"
converge_accounts "${names[@]}"
