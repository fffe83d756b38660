#!/bin/bash
# The `addons` setting. Each that is on has a file with its `text`, and `references` to the objects in that.
# Part of settle.sh.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=objects.sh
source /usr/local/lib/bulkhead/objects.sh

# Its own issuer, whose key signs nothing else.
add_metrics_certificate() {
  local host=metrics-server.kube-system.svc
  quietly openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj "/CN=$host" \
    -addext "subjectAltName=DNS:$host" -keyout metrics.key -out metrics.crt
  jq --rawfile cert metrics.crt --rawfile key metrics.key --arg sum "$(sha256sum <metrics.crt | cut -c-16)" '.items[] |=
    if .kind == "Secret" then .data = { "tls.crt": ($cert | @base64), "tls.key": ($key | @base64) }
    elif .kind == "APIService" then .spec.caBundle = ($cert | @base64)
    elif .kind == "Deployment" then .spec.template.metadata.annotations["bulkhead/certificate"] = $sum
    else . end' objects.yaml >filled.json
  mv filled.json objects.yaml
}

addon_runs() {
  local name
  name=$(jq -r '.[] | select(.kind == "Deployment").metadata.name' references.json)
  kube -n kube-system rollout status deployment "$name" --timeout 10s && { [[ $1 != metrics-server ]] || api GET /apis/metrics.k8s.io/v1beta1; }
}

# With a CNI of the user's, no pod may be able to start yet.
wait_for_addon() {
  [[ $(jq .podRange "$state/network.json") != null ]] || return 0
  within 300 addon_runs "$1" ||
    fail "The add-on $1 does not start. See \`kubectl -n kube-system describe pod -l k8s-app\`, and check that its image can be pulled."
}

install_addon() {
  jq .references "addon-$1.json" >references.json
  jq -r .text "addon-$1.json" >objects.yaml
  claim_objects "$1" references.json
  [[ $1 == manifests || -z $(names_in foreign.json) ]] ||
    fail "The add-on $1 would take over objects that Bulkhead did not make: $(names_in foreign.json). Delete them, or turn it off."
  write_made "$1" <claimed.json
  [[ $1 != metrics-server ]] || add_metrics_certificate
  apply_as "bulkhead-$1" objects.yaml 120 || fail "The API server refuses an object of the add-on $1, as said above."
  prune_addon "$1"
  [[ $1 == manifests ]] || wait_for_addon "$1"
}

prune_addon() {
  local spare=
  [[ $1 != manifests ]] || spare='Namespace PersistentVolume PersistentVolumeClaim CustomResourceDefinition'
  prune_objects "$1" references.json "$spare"
}

remove_addon() {
  echo '[]' >references.json
  claim_objects "$1" references.json
  prune_addon "$1"
}

# The key keeps a Secret from being guessed by the mark. It changes with a rotation of trust, as the certificate should.
addon_revision() {
  cat /etc/kubernetes/pki/sa.key "addon-$1.json" - <<<"$REPAIR" | sha256sum | cut -c-16
}

converge_optional_addons() {
  local name
  for name in metrics-server local-storage manifests; do
    if [[ -f addon-$name.json ]]; then
      once_for "addon-$name" "$(addon_revision "$name")" install_addon "$name"
    else
      once_for "addon-$name" "" remove_addon "$name"
    fi
  done
}
