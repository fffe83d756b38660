#!/bin/bash
# shellcheck source=repository-key.sh
source ./repository-key.sh

os_release() {
  # shellcheck source=/dev/null
  (source /etc/os-release && echo "${!1}")
}

apt_settings() {
  local direct
  echo 'APT::Install-Recommends "false"; APT::Get::List-Cleanup "false"; Dpkg::Options { "--force-confold"; };'
  [[ -z $PROXY_URL ]] || echo "Acquire::http::Proxy \"$PROXY_URL\"; Acquire::https::Proxy \"$PROXY_URL\";"
  for direct in ${NO_PROXY_LIST//,/ }; do
    echo "Acquire::http::Proxy::$direct \"DIRECT\"; Acquire::https::Proxy::$direct \"DIRECT\";"
  done
  [[ -z $OS_MIRROR ]] || echo "Dir::Etc::SourceList \"$state/os.list\"; Dir::Etc::SourceParts \"$state/sources\";"
}

configure_apt() {
  apt_settings >"$state/apt.conf"
  mkdir -p "$state/sources"
  echo "deb $OS_MIRROR $(os_release VERSION_CODENAME) main" >"$state/os.list"
}

# A mirror need not have these. Ubuntu keeps its security suite in the same archive, and Debian in one beside it.
add_update_suites() {
  local codename source
  codename=$(os_release VERSION_CODENAME)
  for source in "$OS_MIRROR $codename-updates" "$OS_MIRROR"{,-security}" $codename-security"; do
    echo "deb $source main" >suite.list
    if patiently apt-get update --error-on=any -o "Dir::Etc::SourceList=$PWD/suite.list" -o Dir::Etc::SourceParts=- 2>/dev/null; then
      cat suite.list >>"$state/os.list"
    fi
  done
}

# A broken source of somebody else's need not matter. If this one did, the install fails, below apt's complaint.
update_package_lists() {
  if [[ $OS_MIRROR && ! -f suite.list ]]; then add_update_suites; fi
  patiently apt-get update || true
}

is_installed() {
  [[ $(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

install_os_packages() {
  local package missing=()
  for package in ca-certificates curl gpg haproxy iproute2 iptables jq nftables openssl procps; do
    is_installed "$package" || missing+=("$package")
  done
  type -P containerd >/dev/null || missing+=(containerd runc)
  ((${#missing[@]})) || return 0
  update_package_lists
  apt_get install "${missing[@]}"
  # Bulkhead runs haproxy from a unit of its own.
  [[ " ${missing[*]} " != *" haproxy "* ]] || systemctl -q disable --now haproxy
}

add_kubernetes_repository() {
  install_repository_key
  echo "deb [signed-by=$repository_key] $PACKAGE_REPOSITORY/v${KUBERNETES_VERSION%.*}/deb/ /" |
    tee "$state/sources/kubernetes.list" >/etc/apt/sources.list.d/bulkhead-kubernetes.list
  update_package_lists
}

# A running node gets the new kubeadm only. Its kubelet waits for the drain, already downloaded.
install_kubernetes_packages() {
  if has_version kubeadm && has_version kubelet && has_version kubectl; then
    (($(apt-mark showhold kubeadm kubelet kubectl | wc -l) == 3)) || patiently apt-mark hold kubeadm kubelet kubectl
    return
  fi
  add_kubernetes_repository
  if has_joined; then
    install_kubernetes kubeadm kubectl
    apt_get install --download-only --allow-downgrades --allow-change-held-packages "kubelet=$KUBERNETES_VERSION-*"
  else
    install_kubernetes kubeadm kubectl kubelet
  fi
}
