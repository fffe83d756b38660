#!/bin/bash
# What a rotation of trust adds to the files that kubeadm has staged. kubeadm itself sees one generation only.
# shellcheck source=roots.sh
source /usr/local/lib/bulkhead/roots.sh

has_rotated() {
  ((TRUST_GENERATION > 1))
}

# A control plane that came after the rotation never had the old key, so it takes what the others serve.
fetch_cross_certificates() {
  local peer
  for peer in $CONTROL_PLANES; do
    timeout 5 openssl s_client -connect "$peer:6443" -CAfile ca.crt -partial_chain -verify_return_error -showcerts \
      </dev/null >served 2>/dev/null || continue
    sed -n '/^-----BEGIN/,/^-----END/p' served | sed '1,/^-----END/d' >fetched.crt
    if [[ -s fetched.crt ]]; then
      put fetched.crt "$1"
      return
    fi
  done
}

append_cross_certificates() {
  local cross leaf
  cross=$(cross_certificates_of ca.crt)
  [[ -f $cross ]] || fetch_cross_certificates "$cross"
  [[ -f $cross ]] || return 0
  for leaf in staged/pki/apiserver{,-kubelet-client}.crt; do
    merge_pem "$leaf" "$cross" >chain.crt
    mv chain.crt "$leaf"
  done
}

# The new root comes first, which is the one that openssl and kubeadm pair with the key.
keep_installed_roots() {
  local sent
  for sent in "${!root_files[@]}"; do
    merge_pem "$sent" "$pki/${root_files[$sent]}" >"staged/pki/${root_files[$sent]}"
  done
}

# It goes through the balancer, and so may meet an API server of either generation.
embed_roots_in_admin_config() {
  sed -i "s|\(certificate-authority-data:\).*|\1 $(base64 -w0 staged/pki/ca.crt)|" staged/admin.conf
}

stage_rotated_roots() {
  has_rotated || return 0
  append_cross_certificates
  if [[ -f $rotating && ${drops_old_roots-} != true ]]; then keep_installed_roots; fi
  embed_roots_in_admin_config
}

install_signing_ca() {
  ! has_rotated || put ca.crt "$pki/signing-ca.crt"
}

# Aggregated API servers go by this, and the API servers only ever add to it. The last control plane's word stands.
replace_published_roots() {
  # shellcheck disable=SC2016 # jq expands these.
  jq -n --rawfile ca ca.crt --rawfile proxy front-proxy-ca.crt \
    '{ data: { "client-ca-file": $ca, "requestheader-client-ca-file": $proxy } }' >published.json
  within 60 kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir cache -n kube-system \
    patch configmap extension-apiserver-authentication --type merge --patch-file published.json
}

end_rotation_here() {
  replace_published_roots
  rm "$rotating"
}

# A first generation has no `distrust` step, and its `node` step has just dropped the abandoned roots.
end_abandoned_rotation() {
  if ! has_rotated && [[ -f $rotating ]]; then end_rotation_here; fi
}

# Usage: roots_to_stamp NAME... A first generation has none, so that updating Bulkhead restarts nothing.
roots_to_stamp() {
  ! has_rotated || printf 'staged/pki/%s\n' "$@"
}
