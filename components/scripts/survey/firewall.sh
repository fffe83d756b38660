#!/bin/bash
# Reads rules as text, which catches what Docker, ufw and firewalld set up. The trial of pod traffic catches the rest.

# Prints a command for each of the user's tables that lists its rules.
firewall_tables() {
  if command -v nft >/dev/null; then
    nft list tables | grep -E '^table (ip|ip6|inet) ' | grep -vE ' (bulkhead(-[a-z-]+)?|kube-proxy|kube-network-policies)$' | sed 's/^/nft list /'
  elif command -v iptables-nft >/dev/null; then
    echo iptables-nft -S
  fi
  if grep -qsx filter /proc/net/ip_tables_names; then echo iptables-legacy -S; fi
}

# Usage: drops_by_default HOOK <RULES
drops_by_default() {
  awk -v hook="$1" '
    $1 == "chain" { inside = 0 }
    $0 ~ " hook " hook " " { inside = 1 }
    inside && /policy drop|^[ \t]*(counter packets [0-9]+ bytes [0-9]+ )?(drop|reject|xt target "?REJECT)/ { found = 1 }
    $0 ~ "^-P " toupper(hook) " DROP|^-A " toupper(hook) " -j (DROP|REJECT)" { found = 1 }
    END { exit !found }'
}

# Usage: names_range RANGE <RULES. Whether a rule other than a refusal names all of it.
names_range() {
  local range
  while read -r range; do
    covers "$range" "$1" && return
  done < <(grep -viE 'drop|reject|masquerade' | grep -oE '([0-9]+\.){3}[0-9]+/[0-9]+' | sort -u)
  return 1
}

# Usage: survey_table LISTING_COMMAND RULES
survey_table() {
  local link range
  link=$(routes_covering "$NODE_ADDRESS/32" | awk '$3 == "link" { print $2; exit }')
  if [[ $ROUTED == true && $2 != *veth* ]] && drops_by_default forward <<<"$2" && ! names_range "$POD_SUBNET" <<<"$2"; then
    join_obstacle Forwarding "The firewall drops forwarded packets (\`$1\`), so pods would have no network. Accept those from and to" \
      "podSubnet, and keep that across reboots: for example \`iptables -I FORWARD -s $POD_SUBNET -j ACCEPT\`, and the same with -d."
  fi
  drops_by_default input <<<"$2" || return
  grep -qE "(iif(name)? \"|-i )${link:-none}\"? .*(accept|ACCEPT)" <<<"$2" && return
  for range in ${NODE_SUBNETS:-"$NODE_ADDRESS/32"}; do
    names_range "$range" <<<"$2" || grep -qw 10250 <<<"$2" ||
      join_obstacle Firewall "The firewall drops incoming packets (\`$1\`). Accept those from nodeSubnet and podSubnet${NODE_SUBNETS:+, and all of $range}."
  done
  if [[ ${VIRTUAL_IP-} && $ROLE == control-plane ]] && ! names_range "$NODE_ADDRESS/32" <<<"$2" && ! grep -qwE 'vrrp|112' <<<"$2"; then
    obstacle Vrrp "The firewall drops VRRP (\`$1\`), so several hosts would hold the virtual IP. Accept IP protocol 112."
  fi
}

# nft 1.1.3 marks these in a way that crashes the older nft in kube-proxy's image, whichever table they are in.
survey_sets() {
  [[ $KUBE_PROXY_SETS ]] || return
  grep -qE 'vmap \{|^\s*type [a-z0-9_]+( : .*)?$' <<<"$2" || return
  is_older "$(nft --version | grep -oP 'v\K[0-9.]+')" 1.1.3 && return
  local finding=(NftSets "\`$1\` shows a named set or a vmap, which crashes the nft of kube-proxy $KUBERNETES_VERSION. Declare sets"
    "with typeof and use no vmap, or set kubeProxy.mode: iptables, or use Kubernetes 1.34.10, 1.35.7, 1.36.3 or later.")
  if [[ $KUBE_PROXY_SETS == crash ]]; then join_obstacle "${finding[@]}"; else warning "${finding[@]}"; fi
}

survey_firewall() {
  local listing rules
  firewall_tables 2>/dev/null | while read -ra listing; do
    rules=$("${listing[@]}" 2>/dev/null)
    [[ ${listing[3]-} == ip6 ]] || survey_table "${listing[*]}" "$rules"
    survey_sets "${listing[*]}" "$rules"
  done
}
