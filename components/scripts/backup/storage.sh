#!/bin/bash
# Sends backups to S3 and Azure Blob, and prunes them there. Credentials stay in the files that curl reads.
# Needs: $here, $settings, $series, $NODE and `complain`.
# shellcheck disable=SC2154

# Usage: surplus NEWEST KEEP <NAMES. Prints the backups of this cluster to delete. A wrong clock cannot cost the newest.
surplus() {
  { grep -xE "${series}[0-9]{8}T[0-9]{6}Z\.tgz\.age" || true; } | sed "/^$1\$/d" | sort -ru | tail -n "+$2"
}

# Usage: request WHAT URL PAYLOAD_FILE CURL_OPTION... Leaves the reply in `reply`. A redirect counts as a failure.
request() {
  local status options=(-K "$here/$destination.curl")
  [[ ! -f $here/$destination.crt ]] || options+=(--cacert "$here/$destination.crt")
  [[ $destination != s3 ]] || options+=(-H "x-amz-content-sha256: $(sha256sum <"$3" | cut -c -64)")
  : >reply
  if ! status=$(curl -q -sS --retry 2 --connect-timeout 15 --speed-limit 1024 --speed-time 120 -o reply \
    -w '%{http_code}' "${options[@]}" "${@:4}" "$2" 2>output); then
    complain "backup.$destination: $1 failed: $(grep '^curl: (' output | tail -n 1)"
    return 1
  fi
  [[ $status != 2?? ]] || return 0
  # The code alone, since the rest of a refusal may quote the request.
  complain "backup.$destination: $1 got HTTP $status$(sed -nE 's|.*<Code>(\w{1,60})</Code>.*| \1|p' reply)"
  return 1
}

# Usage: upload FILE. The server checks the digest, and a bucket with Object Lock demands it.
upload() {
  local options=(-T "$1" -H "Content-MD5: $(openssl md5 -binary "$1" | base64)")
  [[ $destination != azureBlob ]] || options+=(-H 'x-ms-blob-type: BlockBlob')
  request "the upload" "$url/$folder/${1##*/}" "$1" "${options[@]}"
}

# Usage: prune NEWEST. Each control plane looks only in its own folder.
prune() {
  local old listing="?comp=list&restype=container"
  [[ $keep ]] || return 0
  [[ $destination != s3 ]] || listing="?list-type=2"
  [[ $url == *://*/* ]] || listing=/$listing
  request "the listing" "$url$listing&prefix=${folder//\//%2F}%2F$series" /dev/null || return
  for old in $(grep -oE '<(Key|Name)>[^<]*' reply | sed 's|.*/||' | surplus "$1" "$keep"); do
    request "deleting $old" "$url/$folder/$old" /dev/null -X DELETE || return
  done
}

# Usage: everywhere COMMAND... One destination that fails does not keep it from the others.
everywhere() {
  local destination url folder keep result=0
  jq -r --arg node "$NODE" '.destinations[] | "\(.name) \(.url) \("\(.prefix)/\($node)" | ltrimstr("/")) \(.keep // "")"' \
    "$settings" >destinations || return
  while read -ru 3 destination url folder keep; do
    "$@" || result=1
  done 3<destinations
  return "$result"
}
