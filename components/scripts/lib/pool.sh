#!/bin/bash
# What a node's kubelet has by its pool. `prepare` stages it, and it takes effect in the node's turn.
# shellcheck source=common.sh
source "${BASH_SOURCE%/*}/common.sh"

kubelet_patches=$state/patches
pool_files=("$kubelet_patches/kubeletconfiguration+merge.json" "$state/registry-logins.json")

# Usage: put_or_remove SOURCE TARGET
put_or_remove() {
  if [[ -f $1 ]]; then put "$1" "$2"; else rm -f "$2"; fi
}

stage_pool_files() {
  mkdir -p "$kubelet_patches"
  put_or_remove kubelet-patch.json "${pool_files[0]}"
  put_or_remove registry-logins.json "${pool_files[1]}"
}

# Nothing for a node without either, whose revision so stays what an earlier release made it.
pool_revision() {
  sha256sum "${pool_files[@]}" 2>/dev/null || true
}

# A link, which tells it from a file of the user's, and leads nowhere once the logins are gone.
link_registry_logins() {
  local link=/var/lib/kubelet/config.json
  if [[ -f ${pool_files[1]} ]]; then
    ln -sf "${pool_files[1]}" "$link"
  elif [[ $(readlink "$link") == "${pool_files[1]}" ]]; then
    rm "$link"
  fi
}
