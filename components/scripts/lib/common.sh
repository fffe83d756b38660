#!/bin/bash
# Sourced by every step. `prepare` installs this folder on the host, so that the other steps stay short.
set -Eeuo pipefail
shopt -s inherit_errexit

export toolkit=/usr/local/lib/bulkhead
state=/etc/bulkhead
kubelet_client=/var/lib/kubelet/pki/kubelet-client-current.pem

fail() {
  printf 'bulkhead: %s: %s\n' "$NODE_NAME" "$*" >&2
  exit 1
}
trap '((BASH_SUBSHELL)) || fail "\`${culprit:-$BASH_COMMAND}\` failed. Mend the cause above, then run \`pulumi up\` again."' ERR

# Usage: blame COMMAND...
blame() {
  culprit=$*
  tail -n 12 output >&2
  return 1
}

# Shows a command's output only if it fails.
quietly() {
  culprit=
  "$@" >output 2>&1 || blame "$@"
}

# Usage: within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  culprit=
  until "${@:2}" >output 2>&1; do
    ((SECONDS < deadline)) || blame "${@:2}" || return
    sleep 0.25
  done
}

# Usage: put SOURCE TARGET. Nobody reads half a file, and the dot hides the copy from the kubelet.
put() {
  local copy="${2%/*}/.bulkhead-new"
  cmp -s "$1" "$2" || { install -D -m 600 "$1" "$copy" && mv "$copy" "$2"; }
}

# Usage: stale NAME FILE... Compares with what last took effect, so an interrupted step is never taken for done.
stale() {
  [[ $(sha256sum "${@:2}" 2>/dev/null) != "$(cat "$state/applied/$1" 2>/dev/null || echo never)" ]]
}

record() {
  mkdir -p "$state/applied"
  sha256sum "${@:2}" >"$state/applied/$1"
  cat "$state"/applied/* >"$state/applied.sha256"
}

expired() {
  ! openssl x509 -checkend 60 -noout -in "$1" >/dev/null 2>&1
}

is_ours() {
  [[ $(cut -d' ' -f1,2 "$state/member" 2>/dev/null) == "$CLUSTER_ID $NODE_NAME" ]]
}

has_joined() {
  is_ours && [[ $(cat "$state/joined" 2>/dev/null) == "$INCARNATION" ]]
}

# Usage: api METHOD PATH [BODY [CURL_OPTION...]]. Speaks as the kubelet, unless a step has said otherwise.
api() {
  local type=application/json
  [[ $1 != PATCH ]] || type=application/merge-patch+json
  curl -sS --fail-with-body -m 20 --cacert "${api_ca:-/etc/kubernetes/pki/ca.crt}" --cert "${api_client:-$kubelet_client}" \
    -X "$1" -H "Content-Type: $type" ${3:+-d "$3"} "${@:4}" "https://${api_server:-$ENDPOINT}$2"
}

# Writes the certificate and key of a kubeconfig, as curl takes them.
client_of() {
  sed -n 's/^ *client-\(certificate\|key\)-data: //p' "$1" | while read -r data; do printf %s "$data" | base64 -d; done
}

# Another apt is waited for, never killed.
apt_get() {
  local -x DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 LC_ALL=C
  until (umask 022 && apt-get -c "$state/apt.conf" -qy "$@") >output 2>&1; do
    if grep -q 'dpkg was interrupted' output; then
      quietly dpkg --force-confold --configure -a
    elif grep -qE 'Could not get lock|Unable to (lock|acquire)' output; then
      sleep 3
    else
      tail -n 15 output >&2
      fail "apt-get $1 failed. Check that the version exists, and the packages and httpProxy settings."
    fi
  done
}

has_version() {
  [[ $(dpkg-query -Wf '${db:Status-Status} ${Version}' "$1" 2>/dev/null) == "installed $KUBERNETES_VERSION-"* ]]
}

install_kubernetes() {
  apt_get install --allow-downgrades --allow-change-held-packages "${@/%/=$KUBERNETES_VERSION-*}"
  quietly apt-mark hold "$@"
}

wipe_node() {
  systemctl stop kubelet || true
  # With no kubeconfig, kubeadm does not wait for an API server that may be gone.
  rm -f /etc/kubernetes/*.conf
  quietly kubeadm reset phase cleanup-node --cri-socket unix:///run/containerd/containerd.sock
  mkdir -p /var/lib/etcd
  find /var/lib/etcd -mindepth 1 -delete
  rm -rf /etc/kubernetes/{api-server,pki,tmp} /var/lib/cni/networks/bulkhead /var/lib/bulkhead/last-good \
    "$state"/{joined,joining,etcd-peers,kubeadm.yaml,applied/{kubelet,certificates,control-plane}}
}
