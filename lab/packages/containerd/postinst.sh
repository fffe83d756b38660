#!/bin/sh
set -e
systemctl enable containerd.service
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl restart containerd.service
fi
