# shellcheck shell=bash
# Signs the caller's request. The key stays with the caller, so nothing here is secret. Settings: PURPOSE, REQUEST, MINUTES.

sign_request() {
  certificate=$(sign_for "$MINUTES" <<<"$REQUEST")
}

log_certificate() {
  logger -t bulkhead -p auth.warning \
    "$PURPOSE: issued for $MINUTES minutes: $(openssl x509 -noout -subject <<<"$certificate")" || true
}

print_certificate() {
  openssl x509 -outform DER <<<"$certificate" | base64 -w 0
}

sign_request
log_certificate
print_certificate
