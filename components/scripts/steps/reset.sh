#!/bin/bash
# Undoes `prepare`. The packages stay.
# shellcheck source=../lib/common.sh
source ./common.sh

if ! is_ours; then
  echo "bulkhead: $NODE_NAME: this host is no longer that node, so it is left as it is." >&2
  exit
fi
wipe_node
systemctl -q disable --now bulkhead-api bulkhead-network kubelet
bash ./network.sh down
rm -rf "$state" "$toolkit" /var/lib/bulkhead/restore.db /etc/default/kubelet \
  /etc/{tmpfiles.d/bulkhead,needrestart/conf.d/bulkhead,sysctl.d/zz-bulkhead}.conf \
  /etc/systemd/system/{bulkhead-*.service,kubelet.service.d/20-bulkhead.conf,containerd.service.d/bulkhead.conf}
