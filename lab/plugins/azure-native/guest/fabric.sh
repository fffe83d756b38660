#!/bin/bash
# Usage: fabric.sh ROUTES <NFT_RULES, with a line "RANGE NEXT_HOP" for each route
# Does on the host what Azure does outside it, now and at every boot.
set -euo pipefail
mkdir -p /etc/azure-fabric
cd /etc/azure-fabric
cat >rules.nft
printf '%s\n' "$1" | sed '/^$/d' >routes

cat >apply.sh <<'END'
set -e
cd /etc/azure-fabric
nft -f rules.nft
while read -r range hop; do ip route replace "$range" via "$hop" proto 199; done <routes
ip route show proto 199 | while read -r range _; do grep -q "^$range " routes || ip route delete "$range" proto 199; done
END
bash apply.sh

unit=/etc/systemd/system/azure-fabric.service
[[ -e $unit ]] && exit
printf '%s\n' '[Service]' Type=oneshot 'ExecStart=/bin/bash /etc/azure-fabric/apply.sh' '[Install]' WantedBy=multi-user.target >"$unit"
systemctl -q enable --no-reload azure-fabric
