#!/bin/bash
# systemd runs this after every step, however it ended.
rm -f /etc/kubernetes/bootstrap-kubelet.conf /etc/kubernetes/super-admin.conf
# A kubelet that has no certificate of its own still holds the enrolment key in memory.
if [[ -f /etc/bulkhead/joining && ! -e /var/lib/kubelet/pki/kubelet-client-current.pem ]]; then
  systemctl stop kubelet
fi
# A reset leaves the bundle to this line, or systemd would not find this file when the reset ends.
[[ -e /etc/bulkhead ]] || rm -rf /usr/local/lib/bulkhead
