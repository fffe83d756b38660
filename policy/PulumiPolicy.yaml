description: Node certificates, kubeadm joins, RBAC, kubelet settings and SSH
runtime:
  name: nodejs
  options:
    typescript: false
