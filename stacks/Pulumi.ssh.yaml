# yaml-language-server: $schema=config.schema.json
# A cluster on your own hosts. Replace the addresses and the keys. docs/config.md lists every setting.
config:
  bulkhead:kubernetesVersion: "1.34.3"
  bulkhead:nodeSubnet: 198.51.100.0/24
  # `destroy` is refused until an `up` with false. See docs/protection.md.
  bulkhead:protect: true
  # The SSH agent is used unless you run: pulumi config set --secret --path ssh.privateKey < KEY_FILE
  bulkhead:ssh:
    user: deploy
  bulkhead:nodes:
    - name: cp1
      role: control-plane
      address: 198.51.100.11
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOxodD8bVzK4FTUP6eyjfNYuavsgbAYiCoJG97puwhH+
    - name: worker1
      address: 198.51.100.21
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILfkWXUPyrjEYq4Lep9vRCpNZkH33l9NNKTI2WwB4vMz
    - name: worker2
      address: 198.51.100.22
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJGjV/qEG+iY5N8lzpzSrss0lZYFbvFy429xdy5J2pDD
  # No key opens root. Pulumi logs in as deploy, which is left alone.
  bulkhead:authorizedKeys:
    root: []
  bulkhead:controlPlaneController:
    secretNamespaces: [default]
