#!/bin/bash
# Takes a bare host to containerd, kubelet and kubeadm, and skips what is there.
# shellcheck source-path=SCRIPTDIR/../lib
source ./host.sh
source ./packages.sh
source ./runtime.sh

if command -v cloud-init >/dev/null; then cloud-init status --wait >/dev/null || true; fi
claim_host
check_version_step
configure_apt
install_os_packages
check_network
install_kubernetes_packages
install_toolkit
install_units
configure_mirrors
configure_containerd
start_network
