#!/bin/bash
# Makes the VM one of an image on which kubeadm cannot join: it cannot write this file.
set -euo pipefail
mkdir -p /var/lib/kubelet/config.yaml
