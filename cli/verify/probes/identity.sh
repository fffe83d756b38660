# shellcheck shell=bash disable=SC2154 # api.sh sets $api_cert and $status.
# Who this node's kubelet is, and what its credential gets when it reaches for another node's things.
# Settings: OTHER_NODE. Every write is a dry run.

report_serving_key() {
  local public_key
  public_key=$(openssl x509 -in /var/lib/kubelet/pki/serving.crt -noout -pubkey 2>/dev/null) || return
  fact serving-key "$(key_id <<<"$public_key")"
}

report_credential() {
  local subject
  subject=$(openssl x509 -noout -subject -nameopt RFC2253 <<<"$api_cert") || return
  fact credential "${subject#subject=}" "$(openssl x509 -noout -pubkey <<<"$api_cert" | key_id)"
}

try_signing_in() {
  api_call POST /apis/authentication.k8s.io/v1/selfsubjectreviews \
    '{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}'
  answer signed-in
  [[ $status == 2* ]]
}

# The API server authorises before it looks for the object, so 404 means that the node was let in.
try_secrets() {
  api_call GET /api/v1/namespaces/kube-system/secrets/bulkhead-verify-of-another-node
  answer read-secret
  api_call GET '/api/v1/secrets?limit=1'
  answer list-secrets
}

try_other_node() {
  api_call GET "/api/v1/nodes/$OTHER_NODE"
  answer read-node
  api_call POST '/api/v1/nodes?dryRun=All' "$(jq -n '{apiVersion: "v1", kind: "Node", metadata: {name: env.OTHER_NODE}}')"
  answer write-node
}

# Usage: signing_request_for PEM
signing_request_for() {
  jq -n --arg request "$1" '{
    apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest", metadata: {generateName: "bulkhead-verify-"},
    spec: {request: ($request | @base64), signerName: "kubernetes.io/kube-apiserver-client-kubelet",
      usages: ["digital signature", "client auth"]}}'
}

try_other_nodes_certificate() {
  local request
  request=$(openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null \
    -subj "/O=system:nodes/CN=system:node:${OTHER_NODE:0:52}" 2>/dev/null) || return
  api_call POST '/apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All' "$(signing_request_for "$request")"
  answer request-certificate
}

report_serving_key
use_kubeconfig /etc/kubernetes/kubelet.conf || exit
report_credential || exit
# Refusals prove nothing about a credential that does not work at all.
try_signing_in || exit
try_secrets
try_other_node
try_other_nodes_certificate
