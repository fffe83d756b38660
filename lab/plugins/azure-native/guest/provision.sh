#!/bin/bash
# Usage: provision.sh ADMIN KEY_LINES <CUSTOM_DATA
# Does a first boot's work, with sshd off for good.
# Prints the thumbprint of the certificate to which protected settings are sealed.
set -euo pipefail
admin=$1 keys=$2

systemctl -q mask --now ssh.service ssh.socket
rm -f /root/.ssh/authorized_keys /home/*/.ssh/authorized_keys
id "$admin" &>/dev/null || useradd --create-home --shell /bin/bash "$admin"
install -m 0440 <(echo "$admin ALL=(ALL) NOPASSWD: ALL") /etc/sudoers.d/90-cloud-init-users

# The fabric turns this address and port into the stand-in's.
echo "$(ip -json route show default | jq -r '.[0].gateway') management.azure.com" >>/etc/hosts

install -d -m 0700 /var/lib/waagent
cd /var/lib/waagent
base64 -d >CustomData
# Unless told otherwise, cloud-init gives the VM's keys to the administrator and to root.
if ! grep -qx 'allow_public_ssh_keys: false' CustomData; then
  install -d -m 0700 -o "$admin" "/home/$admin/.ssh"
  install -m 0600 -o "$admin" <(echo "$keys") "/home/$admin/.ssh/authorized_keys"
  install -m 0600 <(echo "$keys") /root/.ssh/authorized_keys
fi

openssl req -x509 -newkey rsa:2048 -nodes -subj '/DC=Windows Azure CRP Certificate Generator' -keyout new.prv -out new.crt 2>/dev/null
thumbprint=$(openssl x509 -in new.crt -outform DER | sha1sum | cut -c-40 | tr a-f A-F)
mv new.prv "$thumbprint.prv"
mv new.crt "$thumbprint.crt"
echo "$thumbprint"
