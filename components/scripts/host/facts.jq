# A module. $facts is network.json.
def to_number: reduce (. / "." | .[] | tonumber) as $octet (0; . * 256 + $octet);
def dotted: [. / 16777216, . / 65536 % 256, . / 256 % 256, . % 256 | floor] | join(".");
def first_of: . / "/" | first | to_number;
def prefix_of: . / "/" | last | tonumber;

# From a node's address to its place in nodeSubnet, and to nothing from any other address.
def place($facts):
  to_number - ($facts.nodeSubnet | first_of) | select(. >= 0 and . < pow(2; 32 - ($facts.nodeSubnet | prefix_of)));

# From a place to the pod ranges of 2^$bits nodes.
def pod_ranges($facts; $bits):
  ($facts.podRange | prefix_of) as $mask
  | "\(($facts.podSubnet | first_of) + . * pow(2; 32 - $mask) | dotted)/\($mask - $bits)";

def pod_range($facts): place($facts) | pod_ranges($facts; 0);

# From the lines of a table to a transaction that replaces it. With no lines it only deletes.
def table($name):
  "table ip \($name)", "delete table ip \($name)", (select(length > 0) | "table ip \($name) {", .[], "}");
