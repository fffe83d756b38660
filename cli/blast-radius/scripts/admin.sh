# shellcheck shell=bash disable=SC2034 # api.sh reads these.
# Makes the calls that follow go to this control plane's own API server, as its administrator.

use_local_admin() {
  use_kubeconfig /etc/kubernetes/admin.conf || fail "/etc/kubernetes/admin.conf cannot be read"
  api_server=127.0.0.1:6443
}

use_local_admin
