#!/bin/bash
# The client for the Kubernetes API. It needs no other file, because the CLI sends it along with its own scripts.
#   api_server         HOST:PORT. By default $ENDPOINT.
#   api_ca             The CA's certificate file. By default the installed one.
#   api_client         A file with certificate and key. By default the kubelet's; if empty, the caller is anonymous.
#   api_cert, api_key  The same as text, which reaches curl through pipes. They outrank api_client.

# Usage: client_of KUBECONFIG. Prints its certificate and key, as api_client takes them.
client_of() {
  local data
  sed -n 's/^ *client-\(certificate\|key\)-data: //p' "$1" | while read -r data; do
    printf %s "$data" | base64 -d
  done
}

# Usage: use_kubeconfig FILE. Takes its server and credential for the calls that follow, and writes no file.
use_kubeconfig() {
  local view
  view=$(kubectl --kubeconfig "$1" config view --minify --flatten -o json 2>/dev/null) || return
  api_server=$(jq -r '.clusters[0].cluster.server | ltrimstr("https://")' <<<"$view")
  api_cert=$(jq -r '.users[0].user["client-certificate-data"] // "" | @base64d' <<<"$view")
  api_key=$(jq -r '.users[0].user["client-key-data"] // "" | @base64d' <<<"$view")
}

# Usage: curl_as_client CURL_ARGUMENT... Neither root's .curlrc nor a proxy has a say.
curl_as_client() {
  local options=(-q -s --noproxy '*' -m 20)
  local client=${api_client-/var/lib/kubelet/pki/kubelet-client-current.pem}
  if [[ -v api_cert ]]; then
    curl "${options[@]}" --cert <(printf '%s\n' "$api_cert") --key <(printf '%s\n' "$api_key") "$@"
  else
    curl "${options[@]}" ${client:+--cert "$client"} "$@"
  fi
}

# Usage: api_request METHOD PATH BODY CURL_OPTION...
api_request() {
  local type=application/json
  [[ $1 != PATCH ]] || type=application/merge-patch+json
  curl_as_client --cacert "${api_ca:-/etc/kubernetes/pki/ca.crt}" -X "$1" -H "Content-Type: $type" ${3:+-d "$3"} \
    "${@:4}" "https://${api_server:-$ENDPOINT}$2"
}

# Usage: api METHOD PATH [BODY [CURL_OPTION...]]. Prints the reply, and fails if it is an error.
api() {
  api_request "$1" "$2" "${3-}" -S --fail-with-body "${@:4}"
}

# Usage: api_call METHOD PATH [BODY [CURL_OPTION...]]. Sets $status (000 without an answer) and $body; succeeds on 2xx.
api_call() {
  local reply
  reply=$(api_request "$1" "$2" "${3-}" --connect-timeout 10 -A bulkhead -w '%{http_code}' "${@:4}") || reply=000
  status=${reply: -3}
  body=${reply%???}
  [[ $status == 2* ]]
}

# Usage: api_status METHOD PATH. Prints the HTTP status, or 000 without an answer. It never fails.
api_status() {
  local status body
  api_call "$@" || true
  echo "$status"
}

# Why the last api_call was refused. Never the object itself, which may be a Secret.
api_error() {
  [[ $status != 2* ]] || return 0
  jq -r 'select(.kind == "Status") | .message // ""' <<<"$body" 2>/dev/null | head -n 1
}
