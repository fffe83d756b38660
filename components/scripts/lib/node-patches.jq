# From the list of Nodes, a line with name and merge patch for each that differs from what is declared.
# $known says which labels and taints Bulkhead set last time. The others are not its to remove.
def id: [.key, .effect];

.items[]
| .metadata.name as $name
| ($declared[0][$name] // empty | select(.lost | not)) as $want
| $known[0][$name] as $had
| (($had.labels // {} | map_values(null)) + $want.labels) as $labels
| [($had.taints + $want.taints)[] | id] as $ours
| ([.spec.taints[]? | select(id | IN($ours[]) | not)] + $want.taints) as $taints
| def plain: map([.key, .value // "", .effect]) | sort;
  ((.spec.taints // [] | plain) != ($taints | plain)) as $retaint
| select($retaint or (.metadata.labels as $now | any($labels | to_entries[]; $now[.key] != .value)))
# Taints are one list, so the version guards against dropping one that was added meanwhile.
| { metadata: { labels: $labels } }
  * if $retaint then { metadata: { resourceVersion: .metadata.resourceVersion }, spec: { taints: $taints } } else {} end
| "\($name) \(tojson)"
