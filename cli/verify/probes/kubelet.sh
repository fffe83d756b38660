# shellcheck shell=bash
# Calls this node's own kubelet as a caller with no rights would. Settings: ADDRESS, and perhaps KUBELET_CONF.
status_only=(-o /dev/null -w '%{http_code}')

anonymously() {
  curl -q -s --noproxy '*' --max-time 5 "${status_only[@]}" "$@"
}

try_anonymous_caller() {
  fact kubelet-anonymous "$(anonymously --insecure "https://$ADDRESS:10250/pods")"
}

# A node's credential is valid, and has no right to the kubelet API.
try_unprivileged_caller() {
  local code
  use_kubeconfig "${KUBELET_CONF:-/etc/kubernetes/kubelet.conf}" || return
  code=$(curl_as_client --connect-timeout 10 --insecure "${status_only[@]}" "https://$ADDRESS:10250/pods")
  fact kubelet-unprivileged "$code"
}

try_read_only_port() {
  local port
  port=$(sed -n 's/^ *"\?readOnlyPort"\?: *\([1-9][0-9]*\).*/\1/p' /var/lib/kubelet/config.yaml)
  port=${port:-10255}
  fact kubelet-read-only "$(anonymously "http://$ADDRESS:$port/pods")" "$port"
}

verify_serving_certificate() {
  anonymously --cacert /etc/kubernetes/pki/ca.crt "https://$ADDRESS:10250/healthz" >/dev/null
  fact kubelet-certificate "$?"
}

try_anonymous_caller
try_unprivileged_caller
try_read_only_port
verify_serving_certificate
