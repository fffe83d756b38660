#!/bin/bash
# shellcheck source=common.sh
source ./common.sh

configure_mirrors() {
  local registry mirror hosts=$state/registries
  rm -rf "$hosts"
  while read -r registry mirror && [[ $registry ]]; do
    mkdir -p "$hosts/$registry"
    printf '[host."%s"]\ncapabilities = ["pull", "resolve"]\n' "$mirror" >"$hosts/$registry/hosts.toml"
  done <<<"$REGISTRY_MIRRORS"
}

configure_containerd() {
  local major pause config=/etc/containerd/config.toml proxy=/etc/systemd/system/containerd.service.d/bulkhead.conf
  major=$(containerd --version | sed -E 's/^[^ ]+ [^ ]+ v?([0-9]+).*/\1/')
  pause=$(kubeadm config images list --kubernetes-version "$KUBERNETES_VERSION" \
    ${IMAGE_REPOSITORY:+--image-repository "$IMAGE_REPOSITORY"} 2>/dev/null | grep /pause:)
  # A restart can disturb pods, so an upgrade's new pause image waits for the next one.
  { cat containerd-?.toml && echo "$RESTRICT_OOM $IMAGE_REPOSITORY"; } | sha256sum >"$state/containerd-revision"
  sed -i "s|@PAUSE@|$pause|; s|@RESTRICT_OOM@|$RESTRICT_OOM|" containerd-?.toml
  [[ ! -f $config || -f $config.before-bulkhead ]] || cp "$config" "$config.before-bulkhead"
  put "containerd-$((major > 1 ? 2 : 1)).toml" "$config"
  # An environment file, because any user can read a unit's own settings and a proxy's URL may hold a password.
  printf '%s\n' "HTTP_PROXY=$PROXY_URL" "HTTPS_PROXY=$PROXY_URL" "NO_PROXY=$NO_PROXY_LIST" >"$state/proxy.env"
  printf '%s\n' '[Service]' "EnvironmentFile=-$state/proxy.env" | install -D -m 644 /dev/stdin "$proxy"
  systemctl daemon-reload
  if ! has_joined || stale containerd "$state"/{containerd-revision,proxy.env} || ! systemctl -q is-active containerd; then
    systemctl restart containerd
    [[ $(containerd config dump) == *"SystemdCgroup = true"* ]] ||
      fail "containerd $major does not take the systemd cgroup driver from $config. Install containerd 1.7 or 2."
    record containerd "$state"/{containerd-revision,proxy.env}
  fi
  record containerd-config "$config"
}
