#!/bin/bash
# Every step starts with this: the scripts beside it must be whole, and be the version that the step was planned with.
set -euo pipefail

refuse() {
  echo "bulkhead: $NODE_NAME: The scripts in $PWD $1. Set a new repair value, which installs them again." >&2
  exit 1
}

cd "${0%/*}"
[[ $(sha256sum <SHA256SUMS) == "$BUNDLE"* ]] || refuse "are not version $BUNDLE"
sha256sum --check --quiet SHA256SUMS >&2 || refuse "have been changed"
