# shellcheck shell=bash disable=SC2154 # api.sh sets $cert and $body.
# Who this node's kubelet is, and what its credential gets when it reaches for another node's things.
# Settings: OTHER_NODE. Every write is a dry run.
if serving=$(openssl x509 -in /var/lib/kubelet/pki/serving.crt -noout -pubkey 2>/dev/null); then
  fact serving-key "$(key_id <<<"$serving")"
fi
use_kubeconfig /etc/kubernetes/kubelet.conf || exit
subject=$(openssl x509 -noout -subject -nameopt RFC2253 <<<"$cert") || exit
fact credential "${subject#subject=}" "$(openssl x509 -noout -pubkey <<<"$cert" | key_id)"

call POST /apis/authentication.k8s.io/v1/selfsubjectreviews \
  '{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}'
answer signed-in
# Refusals prove nothing about a credential that does not work at all.
[[ $status == 2* ]] || exit

# The API server authorises before it looks for the object, so 404 means that the node was let in.
call GET /api/v1/namespaces/kube-system/secrets/bulkhead-verify-of-another-node
answer read-secret
call GET '/api/v1/secrets?limit=1'
answer list-secrets

call GET "/api/v1/nodes/$OTHER_NODE"
answer read-node
call POST '/api/v1/nodes?dryRun=All' "$(jq -n '{apiVersion: "v1", kind: "Node", metadata: {name: env.OTHER_NODE}}')"
answer write-node

request=$(openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null \
  -subj "/O=system:nodes/CN=system:node:${OTHER_NODE:0:52}" 2>/dev/null) || exit
call POST '/apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All' "$(jq -n --arg request "$request" '{
  apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest", metadata: {generateName: "bulkhead-verify-"},
  spec: {request: ($request | @base64), signerName: "kubernetes.io/kube-apiserver-client-kubelet",
    usages: ["digital signature", "client auth"]}}')"
answer request-certificate
