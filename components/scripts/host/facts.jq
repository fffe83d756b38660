# A module. $facts is network.json.
def to_number: reduce (. / "." | .[] | tonumber) as $octet (0; . * 256 + $octet);
def dotted: [. / 16777216, . / 65536 % 256, . / 256 % 256, . % 256 | floor] | join(".");
def first_of: . / "/" | first | to_number;
def prefix_of: . / "/" | last | tonumber;

def size_of: pow(2; 32 - prefix_of);
def offset_in($range): . - ($range | first_of) | select(. >= 0 and . < ($range | size_of));

# From a node's address to the place of its range in podSubnet, and to nothing from any other address.
# An address in nodeSubnet has none if an extra subnet has taken it: a former node there must not cut off the new owner.
def place($facts):
  ($facts.podRange | size_of) as $size | ($facts.podSubnet | first_of) as $start | ($facts.extraSubnets // []) as $extras
  | to_number
  | (($extras[] as $extra | offset_in($extra.subnet) + (($extra.podRange | first_of) - $start) / $size),
    (offset_in($facts.nodeSubnet) | select([$start + . * $size | offset_in($extras[].podRange)] == [])));

# From a place to the pod ranges of 2^$bits nodes.
def pod_ranges($facts; $bits):
  ($facts.podRange | prefix_of) as $mask
  | "\(($facts.podSubnet | first_of) + . * pow(2; 32 - $mask) | dotted)/\($mask - $bits)";

def pod_range($facts): place($facts) | pod_ranges($facts; 0);

# From the lines of a table to a transaction that replaces it. With no lines it only deletes.
def table($name):
  "table ip \($name)", "delete table ip \($name)", (select(length > 0) | "table ip \($name) {", .[], "}");
