# From the published list to the next. A node has a say in nothing but its own key: addresses come from the stack.
$known[0] as $known | $declared[0] as $declared | $wanted[0] as $wanted
| (.members // [] | map(select(.key) | { key: .node, value: .key }) | from_entries) as $held
| ($nodes[0].items | map(.metadata | { key: .name, value: .annotations["bulkhead/wireguard-key"] }) | from_entries) as $claims
| [
  $known | to_entries | sort_by(.key)[] | select(.value.admitted) | "\(.key) \(.value.incarnation)" as $node
  | { $node, address: .value.address, key: $held[$node] }
  + { claim: ($claims[.key] // "" | if test("\\A[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=\\z") then . else null end) }
] as $members
# WireGuard knows a peer by its key, so one that another node holds or claims is not taken.
| ($members | map([.key, .claim] | unique[] // empty) | group_by(.) | map({ key: first, value: length }) | from_entries) as $users
| {
  networkPolicy: $wanted.networkPolicy,
  encrypted: $wanted.encrypted,
  members: $members | map(if .claim and $users[.claim] == 1 then .key = .claim else . end | del(.claim)),
  cutOff: (
    (.cutOff // []) + [$declared[] | select(.lost).address] + [$known[] | select($leavers and (.admitted | not)).address]
    | unique - [$declared[] | select(.lost | not).address] - $wanted.neverCutOff
  )
}
