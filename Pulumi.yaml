name: bulkhead
description: kubeadm clusters in which one breached node stays one breached node
runtime:
  name: nodejs
  options:
    typescript: false
main: dist/stacks/index.js
stackConfigDir: stacks
