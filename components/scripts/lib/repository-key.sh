#!/bin/bash
# The key of Kubernetes' repositories is extended under one fingerprint, but only in those of supported versions.
# shellcheck source=common.sh
source ./common.sh

repository_key=/etc/apt/keyrings/bulkhead-kubernetes.asc

keyring() {
  gpg --homedir . --batch --no-autostart --quiet "$@" 2>/dev/null
}

# Usage: download_key MINOR
download_key() (
  [[ -z $PROXY_URL ]] || export http_proxy=$PROXY_URL https_proxy=$PROXY_URL no_proxy=$NO_PROXY_LIST
  with_host_proxy curl -fsSL --retry 2 --connect-timeout 10 -m 60 -o Release.key -K - \
    < <(echo "url = $PACKAGE_REPOSITORY/v1.$1/deb/Release.key")
)

fingerprint_in() {
  keyring --with-colons --show-keys "$1" | awk -F: '$1 == "pub" { getline; print $10 }' || true
}

# Usage: ends_within_a_month FILE
ends_within_a_month() {
  local end
  end=$(keyring --with-colons --show-keys "$1" | awk -F: '$1 == "pub" { print $7 }')
  [[ $end ]] && ((end < EPOCHSECONDS + 30 * 86400))
}

# Copies are merged: gpgv wants the newest self-signature, and sqv one as old as the repository's own signature.
merge_key() {
  keyring --import "$1" || true
  keyring --armor --export "$KEY_FINGERPRINT" >merged.asc
}

check_fingerprint() {
  local found
  found=$(fingerprint_in Release.key)
  [[ $found == "$KEY_FINGERPRINT" ]] ||
    fail "The repository's key is ${found:-unreadable}, not $KEY_FINGERPRINT. If you trust it, set packages.keyFingerprint."
}

# Usage: extend_key MINOR. Looks in the repositories of later versions until the key lasts.
extend_key() {
  local newer
  for newer in $(seq $(($1 + 1)) $(($1 + 12))); do
    ends_within_a_month merged.asc || break
    if download_key "$newer" 2>/dev/null; then merge_key Release.key; fi
  done
}

install_repository_key() {
  local minor
  minor=$(cut -d. -f2 <<<"$KUBERNETES_VERSION")
  download_key "$minor" ||
    fail "Cannot fetch the key of the Kubernetes 1.$minor repository. Check packages.repository and httpProxy."
  check_fingerprint
  merge_key Release.key
  [[ ! -f $repository_key ]] || merge_key "$repository_key"
  extend_key "$minor"
  put_public "$repository_key" "$(<merged.asc)"
}

# An expired key breaks the host's own `apt update`. With nothing to install, a mirror that is down is no reason to stop.
renew_repository_key() {
  if [[ -f $repository_key ]] && ends_within_a_month "$repository_key"; then
    (install_repository_key) || true
  fi
}
