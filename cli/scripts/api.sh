# shellcheck shell=bash
# Calls the Kubernetes API with curl, which gives the status code. Credentials stay in variables and pipes.

# use_kubeconfig FILE: sets $server, $cert and $key.
use_kubeconfig() {
  local view
  view=$(kubectl --kubeconfig "$1" config view --minify --flatten -o json 2>/dev/null) || return
  server=$(jq -r '.clusters[0].cluster.server' <<<"$view")
  cert=$(jq -r '.users[0].user["client-certificate-data"] // "" | @base64d' <<<"$view")
  key=$(jq -r '.users[0].user["client-key-data"] // "" | @base64d' <<<"$view")
}

# curl_as_client ARGS: curl with $cert and $key.
curl_as_client() {
  curl -q -s --noproxy '*' --connect-timeout 10 --max-time 20 --cert <(printf '%s\n' "$cert") \
    --key <(printf '%s\n' "$key") "$@"
}

# call METHOD PATH [JSON [CURL_ARGS]]: sets $status (000 without an answer) and $body, and succeeds on 2xx.
call() {
  local type=application/json reply data=()
  [[ $1 != PATCH ]] || type=application/merge-patch+json
  [[ -z ${3-} ]] || data=(-H "Content-Type: $type" --data-binary "$3")
  reply=$(curl_as_client --cacert /etc/kubernetes/pki/ca.crt -A bulkhead -X "$1" -w '%{http_code}' "${data[@]}" \
    "${@:4}" "$server$2") || reply=000
  status=${reply: -3}
  body=${reply%???}
  [[ $status == 2* ]]
}

# Why the last call was refused. Never the object itself, which may be a Secret.
refusal() {
  [[ $status == 2* ]] || jq -r 'select(.kind == "Status") | .message // ""' <<<"$body" 2>/dev/null | head -n 1
}
