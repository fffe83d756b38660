#!/bin/bash
# A control plane's roots of trust. During a rotation each file holds the old root beside the new one.
# shellcheck disable=SC2034 # The steps use these variables.
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh

pki=/etc/kubernetes/pki
# Each root as a step is sent it, and as kubeadm names it.
declare -gA root_files=([ca.crt]=ca.crt [etcd-ca.crt]=etcd/ca.crt [front-proxy-ca.crt]=front-proxy-ca.crt [sa.pub]=sa.pub)
# Stands from when this host trusts a second generation until it has dropped the first.
rotating=$state/rotating

# Usage: merge_pem FILE... Prints each block once, in order.
merge_pem() {
  awk 'NF { block = block $0 "\n" } /^-----END/ { if (!seen[block]++) printf "%s", block; block = "" }' "$@"
}

# Usage: holds BUNDLE FILE
holds() {
  [[ $(merge_pem "$1") == "$(merge_pem "$1" "$2")" ]]
}

# Usage: key_of CERTIFICATE. Of the first one in the file.
key_of() {
  openssl x509 -noout -pubkey -in "$1"
}

# Usage: cross_certificates_of CA. Names the file in which earlier CAs vouch for it. A client that read its CA before
# a rotation accepts the new one through these. They give nothing to the old CAs, since the new one signs none.
cross_certificates_of() {
  echo "$state/cross-signed/$(key_of "$1" | sha256sum | cut -c-16).crt"
}
