#!/bin/bash
# Installs Debian into ROOT and fits it for booting on a kernel that it shares with others.
set -euo pipefail
root=$1 codename=$2 packages=$3
umask 022

mmdebstrap --variant=minbase --include="$packages" --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
  --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  "$codename" "$root"

# Units that would act on the machine's kernel and devices, or call out to the internet.
chroot "$root" systemctl mask \
  systemd-{udevd,modules-load,binfmt,pstore,random-seed,timesyncd}.service systemd-journald-audit.socket \
  sys-kernel-{config,debug,tracing}.mount sys-fs-fuse-connections.mount dev-hugepages.mount \
  proc-sys-fs-binfmt_misc.automount getty.target {fstrim,apt-daily,apt-daily-upgrade}.timer
mkdir -p "$root/etc/systemd/journald.conf.d"
printf '[Journal]\nReadKMsg=no\nAudit=\nSystemMaxUse=64M\n' >"$root/etc/systemd/journald.conf.d/lab.conf"

chroot "$root" useradd --create-home --uid 1000 --shell /bin/bash bulkhead
install -m 0440 <(echo 'bulkhead ALL=(ALL) NOPASSWD: ALL') "$root/etc/sudoers.d/bulkhead"

# Each host brings its own identity, and none has a resolver to ask.
rm -f "$root"/etc/ssh/ssh_host_* "$root"/etc/{machine-id,hostname,resolv.conf} "$root/var/lib/dbus/machine-id"
touch "$root/etc/resolv.conf"
