#!/bin/bash
# Installs a system into ROOT as a cloud image has it: with a kernel of its own, and no identity until cloud-init runs.
set -euo pipefail
root=$1 codename=$2 packages=$3 keyring=$4
shift 4
umask 022

# Without force-unsafe-io, so that packages meet a power cut as they do on a real machine.
mmdebstrap --variant=minbase --include="$packages" --keyring="$keyring" \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --aptopt='Acquire::Languages "none"' \
  "$codename" "$root" "$@"
