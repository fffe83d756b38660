# From the published list to a line "NAME REASON" for each member that is behind and is not known to be dead.
. as $list
| (.networkPolicy or .encrypted or .cutOff != []) as $matters
| (.members | map({ key: (.node / " " | first), value: . }) | from_entries) as $members
| ($engines[0].items | map(select(.metadata.deletionTimestamp == null and .status.containerStatuses[0].ready)
    | { key: .spec.nodeName, value: true }) | from_entries) as $running
| $nodes[0].items[]
| select(any(.status.conditions[]?; .type == "Ready" and .status == "Unknown") | not)
| .metadata | $members[.name] as $member | select($member)
| .annotations["bulkhead/network-list"] as $applied
# A node that is yet to get this version's scripts holds nobody up, until there is something to enforce.
| select($applied or $matters)
| if $list.networkPolicy and ($running[.name] | not) then "\(.name) engine"
  elif $applied == "\($revision) but for the engine" then "\(.name) engine-rules"
  elif $applied != $revision then "\(.name) list"
  elif $list.encrypted and ($member.key | not) then "\(.name) key"
  else empty end
