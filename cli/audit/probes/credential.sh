# shellcheck shell=bash
# Who this node's kubelet is. One that rotates prefers the certificate in its own folder to the kubeconfig's.

# Usage: report_certificate PEM
report_certificate() {
  local subject
  subject=$(openssl x509 -noout -subject -nameopt RFC2253 <<<"$1") || return
  fact credential "${subject#subject=}" "$(openssl x509 -noout -pubkey <<<"$1" | key_id)"
}

report_certificate "$(kubeconfig_pem "$KUBELET_CONF" client-certificate)" || exit
report_certificate "$(<"$KUBELET_PKI/kubelet-client-current.pem")"
