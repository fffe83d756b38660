#!/bin/bash
# The first stage of a rotation: this control plane trusts the new roots beside the old, and still issues from the old.
# shellcheck source-path=SCRIPTDIR/../lib source=../lib/control-plane.sh
source /usr/local/lib/bulkhead/control-plane.sh

go_back="Put trust.generation back"

# One that is yet to join gets the new roots alone.
exit_unless_joined() {
  if ! has_joined || [[ ! -d $last_good ]]; then exit 0; fi
}

exit_if_issuing() {
  [[ $(key_of ca.crt) == "$(key_of "$pki/ca.crt")" ]] || return 0
  holds "$pki/etcd/ca.crt" etcd-ca.crt ||
    fail "The CA's key is the one in use, so rotating would revoke nothing. $go_back, then give a new \`ca\` or remove it."
  exit 0
}

check_not_expired() {
  ! has_expired_certificates || fail "The certificates have expired. $go_back and run \`pulumi up\`, which renews them."
}

cross_extensions() {
  local key_id
  key_id=$(openssl x509 -noout -ext subjectKeyIdentifier -in ca.crt 2>/dev/null | sed -n '2s/ //gp')
  printf '%s\n' basicConstraints=critical,CA:TRUE keyUsage=critical,keyCertSign,digitalSignature \
    "subjectKeyIdentifier=${key_id:-hash}" authorityKeyIdentifier=keyid,issuer
}

check_may_cross_sign() {
  [[ $(openssl x509 -noout -ext basicConstraints -in "$pki/ca.crt") != *pathlen:0* ]] ||
    fail "The present CA has pathlen:0, so it cannot vouch for the new one and the nodes would be cut off. $go_back, and see docs/trust.md."
}

# A client tells two CAs of one name apart by their key identifiers, so without those it may try the wrong one.
check_cross_certificate() {
  local roots
  issue_client /CN=trial trial.key trial.crt
  merge_pem "$pki/ca.crt" ca.crt >both.crt
  for roots in "$pki/ca.crt" both.crt; do
    quietly openssl verify -partial_chain -CAfile "$roots" -untrusted cross.crt trial.crt ||
      fail "Clients of the present CA would not accept the new one, as shown above. $go_back, and see docs/trust.md."
  done
}

# With those of the rotations before, for clients that are older still.
cross_sign() {
  local earlier
  earlier=$(cross_certificates_of "$pki/ca.crt")
  cross_extensions >extensions
  # By way of a request, since openssl signs another CA's certificate only if that is self-signed.
  quietly openssl x509 -x509toreq -in ca.crt -key ca.key -out cross.csr
  quietly openssl x509 -req -in cross.csr -CA "$pki/ca.crt" -CAkey "$pki/ca.key" -set_serial "0x$(openssl rand -hex 16)" \
    -days 36500 -extfile extensions -out cross.crt
  check_cross_certificate
  [[ ! -f $earlier ]] || cat "$earlier" >>cross.crt
  put cross.crt "$(cross_certificates_of ca.crt)"
}

# Usage: restart_with COMPONENT MANIFEST. The same manifest and new roots give the same stamp, so a repeat restarts nothing.
restart_with() {
  stamp "$2" ca.crt etcd-ca.crt front-proxy-ca.crt sa.pub
  replace_static_pod "$1" "$2" || fail "$1 does not start. See /var/log/pods on this host, then run \`pulumi up\` again."
}

# The controller manager does not start on a file of two CAs.
pin_signing_ca() {
  local manifest=$last_good/manifests/kube-controller-manager.yaml flag=--cluster-signing-cert-file=$pki
  openssl x509 -in "$pki/ca.crt" -out signing-ca.crt
  put signing-ca.crt "$pki/signing-ca.crt"
  grep -qFe "$flag/ca.crt" "$manifest" || return 0
  sed "s|$flag/ca.crt|$flag/signing-ca.crt|" "$manifest" >kube-controller-manager.yaml
  restart_with kube-controller-manager kube-controller-manager.yaml
  keep_as_last_good kube-controller-manager
}

add_new_roots() {
  local sent
  put_lines "$rotating"
  for sent in "${!root_files[@]}"; do
    merge_pem "$pki/${root_files[$sent]}" "$sent" >both
    put both "$pki/${root_files[$sent]}"
  done
}

# They read the etcd CA and the ServiceAccount keys only when they start.
load_new_roots() {
  local component
  for component in etcd kube-apiserver; do
    cp "$last_good/manifests/$component.yaml" .
    restart_with "$component" "$component.yaml"
  done
}

exit_unless_joined
exit_if_issuing
check_not_expired
check_may_cross_sign
cross_sign
pin_signing_ca
add_new_roots
load_new_roots
