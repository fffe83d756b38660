# yaml-language-server: $schema=config.schema.json
# A cluster on new Azure VMs, with no SSH. Replace the allow-list with your own address. See docs/azure.md.
config:
  bulkhead:kubernetesVersion: "1.34.3"
  bulkhead:nodeSubnet: 10.0.0.0/24
  # `destroy` is refused until an `up` with false. See docs/protection.md.
  bulkhead:protect: true
  bulkhead:azure:
    location: westeurope
    api:
      public: true
      allowedRanges: [198.51.100.7]
      zones: [1, 2, 3]
    pools:
      control:
        role: control-plane
        count: 3
        zones: [1, 2, 3]
      worker:
        count: 2
        size: Standard_D4s_v5
        zones: [1, 2, 3]
