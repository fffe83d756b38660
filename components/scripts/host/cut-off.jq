# From the list to the rules that shut former nodes out. They keep SSH, so that Pulumi can run from one.
# What a member opens towards such an address is answered, since the machine may have a new job.
include "facts";

$facts[0] as $facts | (.cutOff - [$facts.address]) as $gone
| "{ \($gone | join(", ")) }" as $nodes
| ([$gone[] | pod_range($facts)] | select(length > 0) | "{ \(join(", ")) }") // null
| . as $pods
# By number too, as conntrack takes a connection that it finds half way for one opened by whoever sends next.
| "{ 2379, 2380, 6443, 10250 }" as $kubernetes
| [
  select($gone | length > 0)
  | "chain arriving { type filter hook prerouting priority -150;",
    ($pods // empty | "ip saddr \(.) drop"),
    "ip saddr != \($nodes) accept",
    "tcp dport { \($ssh) } fib daddr type local accept",
    "tcp dport \($kubernetes) drop",
    "ct direction reply accept",
    "drop",
    "}",
    "chain leaving { type filter hook postrouting priority 90;",
    ($pods // empty | "ip daddr \(.) drop"),
    "ip daddr != \($nodes) accept",
    "tcp sport { \($ssh) } fib saddr type local accept",
    "tcp sport \($kubernetes) drop",
    "ct direction reply drop",
    "}"
]
| table("bulkhead-cut-off")
