# shellcheck shell=bash disable=SC2154 # api.sh sets $status.
# Tries this control plane's own API server, since one of several may be set up wrongly. Settings: NODE, ADDRESS.

# The arguments of the running process: the manifest may say otherwise.
running_arguments() {
  local file
  while read -r file; do
    if tr '\0' '\n' <"$file" | grep -E '^--' | grep -B 999 -A 999 -xF -- "--advertise-address=$ADDRESS"; then return; fi
  done < <(grep -lazE '^(.*/)?kube-apiserver$' /proc/[0-9]*/cmdline 2>/dev/null)
  return 1
}

# Usage: flag_value NAME <ARGUMENTS
flag_value() {
  sed -n "s/^--$1=//p" | tail -n 1
}

# Usage: report_kubelet_authority FILE_OR_NOTHING
report_kubelet_authority() {
  local id=
  [[ -z $1 ]] || id=$(openssl x509 -in "$1" -noout -pubkey | key_id)
  fact kubelet-authority "$1" "$id"
}

# Usage: report_masters_tokens FILE_OR_NOTHING
report_masters_tokens() {
  { [[ -z $1 ]] || grep -lF system:masters -- "$1"; } | list masters-token-files
}

report_flags() {
  local arguments
  arguments=$(running_arguments) || return
  report_kubelet_authority "$(flag_value kubelet-certificate-authority <<<"$arguments")"
  report_masters_tokens "$(flag_value token-auth-file <<<"$arguments")"
}

# Fails if the API server does not answer at all.
try_reaching_kubelet() {
  api_call GET "/api/v1/nodes/$NODE/proxy/healthz"
  answer reach-kubelet
  [[ $status != 000 ]]
}

# The scheduler may create Leases and may not finalise Nodes, so only the admission plugin can refuse this.
try_unentitled_owner() {
  api_call POST '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases?dryRun=All' '{
    "apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"generateName": "bulkhead-verify-",
    "ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "none", "uid": "0", "blockOwnerDeletion": true}]}}' \
    -H 'Impersonate-User: system:kube-scheduler'
  answer unentitled-owner
}

report_flags
use_local_admin || exit
try_reaching_kubelet || exit
try_unentitled_owner
