# shellcheck shell=bash disable=SC2034 # api.sh and the probes read these.
# Finds the kubelet's credential on a host that Bulkhead did not prepare, which may have neither kubectl nor jq.

# Usage: kubelet_flag NAME DEFAULT
kubelet_flag() {
  local pid value
  pid=$(systemctl show --property MainPID --value kubelet)
  value=$(tr '\0' '\n' <"/proc/$pid/cmdline" | sed -n "s/^--$1=//p; /^--$1\$/{n;p}" | tail -n 1)
  echo "${value:-$2}"
} 2>/dev/null

# Usage: kubeconfig_value FILE KEY. Gives nothing unless there is exactly one, since it cannot tell users apart.
kubeconfig_value() {
  local values
  values=$(tr -d "\r\"'" <"$1" | tr ',{}' '\n' | sed -n "s/^[ -]*$2: *\([^ ]\+\) *\$/\1/p")
  [[ $values == *$'\n'* ]] || printf %s "$values"
}

# Usage: kubeconfig_pem FILE KEY. What is embedded under KEY-data, or else the file that KEY names.
kubeconfig_pem() {
  local data file
  data=$(kubeconfig_value "$1" "$2-data")
  file=$(kubeconfig_value "$1" "$2")
  if [[ -n $data ]]; then
    base64 -d <<<"$data"
  else
    [[ -n $file ]] && (cd "${1%/*}" && cat -- "$file")
  fi
}

# In place of the one in api.sh.
use_kubeconfig() {
  api_cert=$(kubeconfig_pem "$1" client-certificate) && api_key=$(kubeconfig_pem "$1" client-key)
}

KUBELET_CONF=${KUBELET_CONF:-$(kubelet_flag kubeconfig /etc/kubernetes/kubelet.conf)}
KUBELET_PKI=${KUBELET_PKI:-$(kubelet_flag cert-dir /var/lib/kubelet/pki)}
