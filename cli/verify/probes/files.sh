# shellcheck shell=bash
# Searches this host's files, by content, for credentials that must not be there.
# Settings: ENROLMENT_KEYS and CA_KEY (key ids), and SEARCH_ROOT (default /).
root=${SEARCH_ROOT-}

# Images, etcd's database and pods' volumes belong to the workloads, and can be of any size.
skipped=(/proc /sys /snap /usr/{bin,sbin,include,lib,lib64,libexec,share,src} /var/lib/{containerd,docker,etcd,kubelet/pods}
  /run/containerd /var/log/{pods,journal})
token='token"?[:=] *"?[a-z0-9]{6}\.[a-z0-9]{16}\b'

small_local_files() {
  local folder pruned=(-fstype 'nfs' -o -fstype 'nfs4' -o -fstype 'cifs' -o -fstype 'ceph')
  for folder in "${skipped[@]}"; do
    pruned+=(-o -path "$root$folder")
  done
  find "$root/" \( "${pruned[@]}" \) -prune -o -type f -size -1025k -size +0 -print0 2>/dev/null
}

# Files with PEM, PEM in base64 as in a kubeconfig, or that in base64 again, at each of its three alignments.
candidates() {
  local padding markers=(-e '-----BEGIN (CERTIFICATE|(EC |RSA )?PRIVATE KEY)' -e LS0tLS1CRUdJTi -e "$token")
  for padding in '' x xx; do
    markers+=(-e "$(printf %s "${padding}LS0tLS1CRUdJTi" | base64 | cut -c 5-16)")
  done
  small_local_files | xargs -0 -r grep -lZE "${markers[@]}" -- 2>/dev/null
}

# Passes text on, and with it the decoding of every long run of base64.
with_decoded() {
  local text run
  text=$(tr -d '\0')
  printf '%s\n' "$text"
  grep -aoE '[A-Za-z0-9+/]{120,}={0,2}' <<<"$text" | while read -r run; do base64 -d <<<"$run" 2>/dev/null; done
}

# blocks LABEL <TEXT: the base64 of each such PEM block, one a line, however it was indented or escaped.
blocks() {
  sed 's/\\[nr]//g' | tr -d '[:space:]' | grep -aoE -- "-----BEGIN$1-----[A-Za-z0-9+/=]+" | sed 's/.*-//'
}

holds_masters_certificate() {
  local certificates certificate details
  certificates=$(blocks CERTIFICATE <<<"$1")
  # Most files are settled here, a bundle of 150 public CAs among them.
  base64 -di <<<"$certificates" 2>/dev/null | grep -ac system:masters >/dev/null || [[ ${PIPESTATUS[0]} != 0 ]] || return
  for certificate in $certificates; do
    details=$(base64 -d <<<"$certificate" | openssl x509 -inform DER -noout -subject -nameopt RFC2253 -checkend 0) &&
      [[ $details =~ [=,+]O=system:masters[,+[:space:]] ]] && return
  done 2>/dev/null
  return 1
}

private_key_ids() {
  local block
  for block in $(blocks '(EC|RSA)?PRIVATEKEY' <<<"$1" | sort -u); do
    base64 -d <<<"$block" | openssl pkey -inform DER -pubout | key_id
  done 2>/dev/null
}

inspect() {
  local text id shown=${1#"$root"}
  shown=${shown//[[:cntrl:]]/?}
  text=$(with_decoded <"$1" | with_decoded)
  if holds_masters_certificate "$text"; then echo "masters $shown"; fi
  if grep -aqE "$token" <<<"$text"; then echo "bootstrap $shown"; fi
  [[ $text == *'PRIVATE KEY'* ]] || return 0
  for id in $(private_key_ids "$text"); do
    [[ $ENROLMENT_KEYS != *"$id"* ]] || echo "bootstrap $shown"
    [[ $CA_KEY != *"$id"* ]] || echo "ca-key $shown"
  done
}

check_tools() {
  local tool
  for tool in find xargs grep base64 openssl; do
    command -v "$tool" >/dev/null || return
  done
}

# A step holds credentials by right while it runs.
exit_if_step_running() {
  if [[ -d $root/run/bulkhead ]] && systemctl -q is-active bulkhead-step; then
    fact step-running
    exit
  fi
}

inspect_candidates() {
  local file
  candidates | while IFS= read -r -d '' file; do
    inspect "$file"
  done
}

# Sets $found to lines of kind and path.
search_files() {
  found=$(inspect_candidates)
}

report_files() {
  local kind
  [[ ! -s $root/etc/kubernetes/bootstrap-kubelet.conf ]] || found+=$'\nbootstrap /etc/kubernetes/bootstrap-kubelet.conf'
  for kind in masters bootstrap ca-key; do
    sed -n "s/^$kind //p" <<<"$found" | list "$kind-files"
  done
}

check_tools || exit
exit_if_step_running
search_files
exit_if_step_running
report_files
