#!/bin/bash
# containerd and the kubelet, whose files Bulkhead writes.
# shellcheck disable=SC2154 # common.sh sets $state.

installed_containerd_version() {
  containerd --version 2>/dev/null | awk '{ print $3 }'
}

candidate_containerd_version() {
  apt-cache -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= policy containerd 2>/dev/null |
    awk '$1 == "Candidate:" && $2 ~ /^[0-9]/ { print $2 }'
}

survey_containerd_version() {
  local version remedy="Install containerd 2, from the distribution or its makers."
  version=$(installed_containerd_version)
  version=${version:-$(candidate_containerd_version)}
  version=${version#v}
  [[ $version ]] || return
  if is_older "$version" "$CONTAINERD_NEEDED"; then
    obstacle Containerd "Kubernetes $KUBERNETES_VERSION needs containerd $CONTAINERD_NEEDED, and this host has $version. $remedy"
  elif is_older "$version" "$CONTAINERD_SUPPORTED"; then
    warning Containerd "containerd's makers support Kubernetes $KUBERNETES_VERSION from $CONTAINERD_SUPPORTED on, and this host has $version. $remedy"
  fi
}

settings_in() {
  tr -d ' \t\r' | tr "'" '"' | grep -E '^"?[A-Za-z_][^=#]*=' | sort -u
}

# The keys of settings that are not containerd's defaults, a package's or Bulkhead's. A value may be a password.
foreign_containerd_settings() {
  local usual='^(version|sandbox(_image)?|pinned_images|restrict_oom_score_adj|cni|bin_dirs?|conf_dir|SystemdCgroup)='
  usual+='|^options=\{SystemdCgroup=true\}$|/etc/bulkhead/|="io.containerd.runc.v2"$|^disabled_plugins=\["cri"\]$|/containerd/opt"$'
  comm -23 <(settings_in <"$1") <(containerd config default 2>/dev/null | settings_in) | grep -vE "$usual" | cut -d= -f1 | uniq
}

survey_containerd_config() {
  local config=/etc/containerd/config.toml in_effect keys
  if [[ $CONTAINERD_CONFIG == keep ]]; then
    if ! in_effect=$(containerd config dump 2>/dev/null); then
      hard_obstacle ContainerdConfig "containerd is missing or cannot read $config. See \`containerd config dump\`, or unset containerd.config."
    elif [[ $in_effect != *"SystemdCgroup = true"* || $in_effect != *"/opt/cni/bin"* ]]; then
      hard_obstacle ContainerdConfig "With containerd.config: keep, $config must set SystemdCgroup = true and take CNI plugins from /opt/cni/bin."
    fi
  elif [[ -f $config && $CONTAINERD_CONFIG != replace ]] && stale containerd-config "$config" && ! is_repair; then
    keys=$(foreign_containerd_settings "$config" | head -n 8 | paste -sd ' ')
    [[ -z $keys ]] ||
      hard_obstacle ContainerdConfig "$config has settings of yours ($keys), and Bulkhead writes that file. Set containerd.config to keep, or to replace."
  fi
}

survey_kubelet_flags() {
  [[ -z $(foreign_kubelet_flags) ]] || is_repair ||
    hard_obstacle KubeletFlags "/etc/default/kubelet sets $(foreign_kubelet_flags), and Bulkhead writes that file. Set the matching fields under \`kubelet\` in the config, and remove the flags."
}

survey_registry_logins() {
  local logins=/var/lib/kubelet/config.json
  [[ ! -f registry-logins.json || ! -f $logins || $(readlink "$logins") == "$state"/* ]] ||
    hard_obstacle RegistryLogins "$logins holds logins of yours, and Bulkhead writes that file. Move them to \`registries\`, and remove it."
}
