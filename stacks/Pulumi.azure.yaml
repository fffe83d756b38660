# yaml-language-server: $schema=config.schema.json
# A cluster on new Azure VMs, with no SSH. Replace the allow-list with your own address. See docs/azure.md.
config:
  bulkhead:kubernetesVersion: "1.34.3"
  bulkhead:nodeSubnet: 10.0.0.0/24
  # `destroy` is refused until an `up` with false. See docs/protection.md.
  bulkhead:protect: true
  bulkhead:azure:
    location: swedencentral
    api:
      public: true
      allowedRanges: [198.51.100.7]
      zones: [1, 2, 3]
    # Load balancers for Services and disks for claims. It assigns a role, which takes more than Contributor.
    cloudProvider: false
    # 8 vCPUs. A new subscription has 10 in a region, which leaves room for the new machine of a replacement.
    pools:
      control:
        role: control-plane
        count: 3
        zones: [1, 2, 3]
      worker:
        count: 1
        zones: [1, 2, 3]
