#!/bin/bash
# Mirrors and private CAs, which containerd reads at each pull.
# shellcheck source=common.sh
source ./common.sh

registries=$state/registries

# Usage: ca_line REGISTRY
ca_line() {
  [[ ! -f registry-ca.${1/:/_} ]] || printf 'ca = "%s"\n' "$registries/$1/ca.crt"
}

stage_registries() {
  local file registry mirror host
  mkdir registries
  for file in registry-ca.*; do
    [[ -f $file ]] || continue
    registry=${file#registry-ca.}
    install -D -m 600 "$file" "registries/${registry/_/:}/ca.crt"
  done
  # Where there is a hosts.toml, containerd reads no certificate that it does not name.
  while read -r registry mirror && [[ $registry ]]; do
    mkdir -p "registries/$registry"
    host=${mirror#*://}
    {
      ca_line "$registry"
      printf '[host."%s"]\ncapabilities = ["pull", "resolve"]\n' "$mirror"
      ca_line "${host%%/*}"
    } >"registries/$registry/hosts.toml"
  done <<<"$REGISTRY_MIRRORS"
}

configure_registries() {
  stage_registries
  if diff -rq registries "$registries" >/dev/null 2>&1; then return; fi
  rm -rf "$registries"
  cp -r registries "$registries"
}
