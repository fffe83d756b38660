# shellcheck shell=bash disable=SC2016,SC2154 # jq expands its own variables, and api.sh sets $api_server.
# Prints one line with a 1 or a 0 for each SubjectAccessReview. Settings: REVIEWS, base64 of gzip of their specs.

# curl reads a credential anew for each request, so a pipe will not do.
write_credential() {
  client=$(mktemp /run/bulkhead-review-XXXXXX)
  trap 'rm -f -- "$client"' EXIT
  printf '%s\n' "$api_cert" "$api_key" >"$client"
}

# One curl keeps one connection. A process for each would take minutes in a large cluster.
curl_config() {
  base64 -d <<<"$REVIEWS" | gunzip | jq -r --arg client "$client" --arg server "$api_server" 'map([
    "url = https://\($server)/apis/authorization.k8s.io/v1/subjectaccessreviews", "cert = \($client)",
    "cacert = /etc/kubernetes/pki/ca.crt", "noproxy = *", "max-time = 20", "header = \"Content-Type: application/json\"",
    "data-raw = \({ spec: . } | tojson | tojson)"] | join("\n")) | join("\nnext\n")'
}

ask() {
  curl_config | curl -q -sS --fail-early -K - |
    jq -nr '[inputs | if .kind == "Status" then error(.message) elif .status.allowed then 1 else 0 end] | join("")'
}

write_credential
ask
