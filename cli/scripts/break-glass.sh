# shellcheck shell=bash
# Signs the caller's request. The key stays with the caller, so nothing here is secret. Settings: REQUEST, MINUTES.
certificate=$(sign_for "$MINUTES" <<<"$REQUEST")
logger -t bulkhead -p auth.warning "break-glass: issued for $MINUTES minutes: $(openssl x509 -noout -subject <<<"$certificate")" || true
openssl x509 -outform DER <<<"$certificate" | base64 -w 0
