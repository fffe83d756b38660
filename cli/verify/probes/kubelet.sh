# shellcheck shell=bash
# Calls this node's own kubelet as a stranger would. Settings: ADDRESS.
quiet=(-o /dev/null -w '%{http_code}')
anonymously() { curl -q -s --noproxy '*' --max-time 5 "${quiet[@]}" "$@"; }

fact kubelet-anonymous "$(anonymously --insecure "https://$ADDRESS:10250/pods")"

# A node's credential is valid, and has no right to the kubelet API.
if use_kubeconfig /etc/kubernetes/kubelet.conf; then
  fact kubelet-unprivileged "$(curl_as_client --insecure "${quiet[@]}" "https://$ADDRESS:10250/pods")"
fi

port=$(sed -n 's/^ *"\?readOnlyPort"\?: *\([1-9][0-9]*\).*/\1/p' /var/lib/kubelet/config.yaml)
: "${port:=10255}"
fact kubelet-read-only "$(anonymously "http://$ADDRESS:$port/pods")" "$port"

anonymously --cacert /etc/kubernetes/pki/ca.crt "https://$ADDRESS:10250/healthz" >/dev/null
fact kubelet-certificate "$?"
