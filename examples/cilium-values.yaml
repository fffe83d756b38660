kubeProxyReplacement: true
# Each node's own balancer. With a controlPlaneEndpoint, give that instead.
k8sServiceHost: 127.0.0.1
k8sServicePort: 7445
ipam:
  mode: kubernetes
# The chart would write Hubble's private keys into the rendered file.
hubble:
  enabled: false
# The operator's token is too strong for a worker to hold.
operator:
  replicas: 1
  nodeSelector:
    node-role.kubernetes.io/control-plane: ""
