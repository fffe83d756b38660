#!/bin/bash
# Undoes `keys`. Stored stacks call this by name.
# shellcheck source=../lib/accounts.sh
source /usr/local/lib/bulkhead/accounts.sh

none=()
if is_ours; then converge_accounts "${none[@]}"; fi
