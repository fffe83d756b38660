#!/bin/bash
# A line for each way into $ACCOUNT that its key files do not govern.
other_ways() {
  local name value
  for name in AuthorizedKeysCommand TrustedUserCAKeys HostbasedAuthentication GSSAPIAuthentication; do
    value=$(sshd_setting "${name,,}")
    [[ ${value:-no} =~ ^no(ne)?$ ]] || echo "$name $value"
  done
  # sshd -T answers for one address only.
  find /etc/ssh/sshd_config /etc/ssh/sshd_config.d -xtype f -exec awk '
    { line = tolower($0) }
    FNR == 1 || line ~ /^[ \t]*match[ \t]/ { by_address = line ~ /^[ \t]*match.*[ \t](host|address|local[a-z]*)[ \t=]/ }
    by_address && line ~ /^[ \t]*(authorizedkeys(file|command)|trustedusercakeys)[ \t=]/ {
      print $1, $2, "for some addresses, in", FILENAME
    }' {} + 2>/dev/null || true
}
