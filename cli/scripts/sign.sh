# shellcheck shell=bash
# Signs client certificates with the cluster's CA.

openssl_ca_config() {
  printf '%s\n' '[ca]' default_ca=cluster
  printf '%s\n' '[cluster]' database=index new_certs_dir=. rand_serial=yes default_md=default policy=policy \
    x509_extensions=client
  printf '%s\n' '[policy]' organizationName=supplied commonName=supplied
  printf '%s\n' '[client]' basicConstraints=critical,CA:false keyUsage=critical,digitalSignature \
    extendedKeyUsage=clientAuth
}

# Usage: utc_time OFFSET
utc_time() {
  date -u -d "$1" +%y%m%d%H%M%SZ
}

# Usage: sign_for MINUTES <CSR. Prints the certificate, in PEM.
# Before OpenSSL 3.4 only `openssl ca` can end a certificate sooner than in a day, and it insists on a database.
sign_for() (
  cd "$(mktemp -d /run/bulkhead-sign.XXXXXX)" || exit
  trap 'rm -rf "$PWD"' EXIT
  cat >request
  touch index
  openssl_ca_config >config
  # It starts early for the sake of an API server whose clock is behind.
  openssl ca -batch -notext -config config -cert /etc/kubernetes/pki/ca.crt -keyfile /etc/kubernetes/pki/ca.key \
    -startdate "$(utc_time '-1 minute')" -enddate "$(utc_time "+$1 minutes")" -in request 2>log ||
    fail "the CA could not sign: $(tail -n 1 log)"
)
