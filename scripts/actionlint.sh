#!/bin/bash
# Checks the GitHub workflows, with the actionlint on PATH or else one from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

version=1.7.12
prefix=$PWD/.bulkhead/actionlint-$version
PATH=$PATH:$prefix/bin

if ! command -v actionlint >/dev/null; then
  command -v micromamba >/dev/null || { echo "Install actionlint, or micromamba to fetch it." >&2; exit 1; }
  MAMBA_ROOT_PREFIX=$PWD/.bulkhead/conda micromamba create --yes --quiet --channel conda-forge --prefix "$prefix" "actionlint=$version"
fi
actionlint "$@"
echo "actionlint: the workflows are clean"
