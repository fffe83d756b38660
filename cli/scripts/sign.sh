# shellcheck shell=bash
# sign_for MINUTES <CSR: prints a client certificate from the cluster's CA, in PEM.
# Before OpenSSL 3.4 only `openssl ca` can end a certificate sooner than in a day, and it insists on a database.
sign_for() (
  cd "$(mktemp -d /run/bulkhead-sign.XXXXXX)" || exit
  trap 'rm -rf "$PWD"' EXIT
  cat >request
  touch index
  printf '%s\n' '[ca]' default_ca=cluster '[cluster]' database=index new_certs_dir=. rand_serial=yes default_md=default \
    policy=policy x509_extensions=client '[policy]' organizationName=supplied commonName=supplied \
    '[client]' basicConstraints=critical,CA:false keyUsage=critical,digitalSignature extendedKeyUsage=clientAuth >config
  at() { date -u -d "$1" +%y%m%d%H%M%SZ; }
  # It starts early for the sake of an API server whose clock is behind.
  openssl ca -batch -notext -config config -cert /etc/kubernetes/pki/ca.crt -keyfile /etc/kubernetes/pki/ca.key \
    -startdate "$(at '-1 minute')" -enddate "$(at "+$1 minutes")" -in request 2>log ||
    fail "the CA could not sign: $(tail -n 1 log)"
)
