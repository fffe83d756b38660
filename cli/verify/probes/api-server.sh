# shellcheck shell=bash disable=SC2034,SC2154 # api.sh reads $server and sets $status.
# Tries this control plane's own API server, since one of several may be set up wrongly. Settings: NODE, ADDRESS.

# The arguments of the running process: the manifest may say otherwise.
running_arguments() {
  local file
  while read -r file; do
    if tr '\0' '\n' <"$file" | grep -E '^--' | grep -B 999 -A 999 -xF -- "--advertise-address=$ADDRESS"; then return; fi
  done < <(grep -lazE '^(.*/)?kube-apiserver$' /proc/[0-9]*/cmdline 2>/dev/null)
  return 1
}

if arguments=$(running_arguments); then
  argument() { sed -n "s/^--$1=//p" <<<"$arguments" | tail -n 1; }
  authority=$(argument kubelet-certificate-authority)
  fact kubelet-authority "$authority" "${authority:+$(openssl x509 -in "$authority" -noout -pubkey | key_id)}"
  tokens=$(argument token-auth-file)
  { [[ -z $tokens ]] || grep -lF system:masters -- "$tokens"; } | list masters-token-files
fi

use_kubeconfig /etc/kubernetes/admin.conf || exit
server=https://$ADDRESS:6443
call GET "/api/v1/nodes/$NODE/proxy/healthz"
answer reach-kubelet
[[ $status != 000 ]] || exit

# The scheduler may create Leases and may not finalise Nodes, so only the admission plugin can refuse this.
call POST '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases?dryRun=All' '{
  "apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"generateName": "bulkhead-verify-",
  "ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "none", "uid": "0", "blockOwnerDeletion": true}]}}' \
  -H 'Impersonate-User: system:kube-scheduler'
answer unentitled-owner
