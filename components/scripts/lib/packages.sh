#!/bin/bash
# shellcheck source=common.sh
source ./common.sh

configure_apt() {
  {
    echo 'APT::Install-Recommends "false"; APT::Get::List-Cleanup "false"; Dpkg::Options { "--force-confold"; };'
    [[ -z $PROXY_URL ]] || echo "Acquire::http::Proxy \"$PROXY_URL\"; Acquire::https::Proxy \"$PROXY_URL\";"
    for direct in ${NO_PROXY_LIST//,/ }; do
      echo "Acquire::http::Proxy::$direct \"DIRECT\"; Acquire::https::Proxy::$direct \"DIRECT\";"
    done
    [[ -z $OS_MIRROR ]] || echo "Dir::Etc::SourceList \"$state/os.list\"; Dir::Etc::SourceParts \"$state/sources\";"
  } >"$state/apt.conf"
  mkdir -p "$state/sources"
  # shellcheck source=/dev/null
  echo "deb $OS_MIRROR $(source /etc/os-release && echo "$VERSION_CODENAME") main" >"$state/os.list"
}

install_os_packages() {
  local package missing=()
  for package in ca-certificates curl gpg haproxy iproute2 iptables jq nftables openssl procps; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  command -v containerd >/dev/null || missing+=(containerd runc)
  ((${#missing[@]})) || return 0
  apt_get update
  apt_get install "${missing[@]}"
  # Bulkhead runs haproxy from a unit of its own.
  [[ " ${missing[*]} " != *" haproxy "* ]] || systemctl -q disable --now haproxy
}

# The key is fetched each time because its expiry date moves; the fingerprint does not.
add_kubernetes_repository() {
  local repository="$PACKAGE_REPOSITORY/v${KUBERNETES_VERSION%.*}/deb" key=/etc/apt/keyrings/bulkhead-kubernetes.asc found
  http_proxy=$PROXY_URL https_proxy=$PROXY_URL no_proxy=$NO_PROXY_LIST curl -fsSL --retry 3 -m 60 -o Release.key -K - \
    < <(echo "url = $repository/Release.key") ||
    fail "Cannot fetch the key of the Kubernetes ${KUBERNETES_VERSION%.*} repository. Check packages.repository and httpProxy."
  found=$(gpg --homedir . --with-colons --show-keys Release.key 2>/dev/null |
    awk -F: '$1 == "pub" { getline; print $10 }') || true
  [[ $found == "$KEY_FINGERPRINT" ]] ||
    fail "The repository's key is ${found:-unreadable}, not $KEY_FINGERPRINT. If you trust it, set packages.keyFingerprint."
  install -D -m 644 Release.key "$key"
  echo "deb [signed-by=$key] $repository/ /" |
    tee "$state/sources/kubernetes.list" >/etc/apt/sources.list.d/bulkhead-kubernetes.list
  apt_get update
}

# A running node gets the new kubeadm only. Its kubelet waits for the drain, already downloaded.
install_kubernetes_packages() {
  if has_version kubeadm && has_version kubelet && has_version kubectl; then
    [[ $(apt-mark showhold kubelet) ]] || quietly apt-mark hold kubeadm kubelet kubectl
    return
  fi
  add_kubernetes_repository
  if has_joined; then
    install_kubernetes kubeadm kubectl
    apt_get install --download-only --allow-change-held-packages "kubelet=$KUBERNETES_VERSION-*"
  else
    install_kubernetes kubeadm kubectl kubelet
  fi
}
