# shellcheck shell=bash
# Whether this host is as the last `up` left it, and when its certificates end. Settings: ADDRESS, ROLE.

report_membership() {
  fact member "$(cat /etc/bulkhead/member 2>/dev/null)"
}

# Of what the steps applied, and of the bundle. A host from 0.1.0 has no sums for its scripts.
checksums() {
  cat /etc/bulkhead/applied.sha256
  sed 's|  |  /usr/local/lib/bulkhead/|' /usr/local/lib/bulkhead/SHA256SUMS
}

report_edited_files() {
  [[ -s /etc/bulkhead/applied.sha256 ]] || return
  checksums 2>/dev/null | sha256sum --check --quiet 2>/dev/null | sed 's/: FAILED.*//' | list edited-files
}

# end_of LABEL <CERTIFICATE
end_of() {
  local end
  end=$(openssl x509 -noout -enddate -dateopt iso_8601 2>/dev/null) || return
  echo "${end#notAfter=}|$1"
}

served_at() {
  timeout 5 openssl s_client -connect "$ADDRESS:$1" </dev/null 2>/dev/null | end_of "the certificate served on port $1"
}

expiry_dates() {
  local file
  shopt -s nullglob
  for file in /etc/kubernetes/pki/{,etcd/}*.crt /var/lib/kubelet/pki/{serving.crt,kubelet-client-current.pem}; do
    # shellcheck disable=SC2094 # The name is only a label.
    end_of "$file" <"$file"
  done
  for file in /etc/kubernetes/*.conf; do
    sed -n 's/^ *client-certificate-data: *//p' "$file" 2>/dev/null | base64 -d | end_of "$file"
  done
  # A process that was not restarted still serves the old one.
  served_at 10250
  [[ $ROLE != control-plane ]] || served_at 6443
}

report_first_expiry() {
  local end label
  IFS='|' read -r end label < <(expiry_dates | sort) || return
  fact first-expiry "$end" "$label"
}

# These hold a second certificate or key only in the course of a rotation.
double_roots() {
  local file count
  for file in /etc/kubernetes/pki/{ca.crt,front-proxy-ca.crt,etcd/ca.crt,sa.pub}; do
    count=$(grep -c -e '-----BEGIN' "$file") || return
    ((count == 1)) || echo "$file"
  done
}

report_rotation() {
  [[ $ROLE != control-plane ]] || list_output double-roots double_roots
}

report_membership
report_rotation
report_edited_files
report_first_expiry
