name: incus-cluster
runtime: nodejs
