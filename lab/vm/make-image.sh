#!/bin/bash
# Makes, in OUT, a disk from the system in BASE, and beside it the kernel and initramfs that boot it.
set -euo pipefail
out=$1 base=$2
umask 022
cd "$out"

mount_copy() {
  mkdir changes work root
  ln -s "$base" base
  mount -t overlay overlay -o lowerdir=base,upperdir=changes,workdir=work,volatile root
}

extract_kernel() {
  local kernels=(root/boot/vmlinuz-*)
  local release=${kernels[0]#*/vmlinuz-}
  cp "${kernels[0]}" kernel
  chroot root mktirfs --auto-modules=no --microcode=no --include-modules=virtio_blk -o "/boot/initrd.img-$release" "$release"
  cp "root/boot/initrd.img-$release" initrd
}

configure_cloud_init() {
  cat >root/etc/cloud/cloud.cfg.d/99_lab.cfg <<END
# Any other source would ask a metadata address.
datasource_list: [NoCloud]
cloud_init_modules: [set_hostname, update_etc_hosts, users_groups, ssh]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts_user]
system_info:
  network:
    renderers: [networkd]
END
}

configure_units() {
  chroot root systemctl enable systemd-networkd.service
  # Units that would call out to the internet, or spend emulated time on what nobody uses.
  chroot root systemctl mask getty.target serial-getty@.service sshd-keygen.service e2scrub_reap.service \
    {fstrim,e2scrub_all,dpkg-db-backup,apt-daily,apt-daily-upgrade}.timer
  mkdir -p root/etc/systemd/{resolved.conf.d,system/qemu-guest-agent.service.d}
  printf '[Resolve]\nFallbackDNS=\nLLMNR=no\nMulticastDNS=no\n' >root/etc/systemd/resolved.conf.d/lab.conf
  # The agent would log every command of the lab's.
  printf '[Service]\nLogLevelMax=notice\n' >root/etc/systemd/system/qemu-guest-agent.service.d/lab.conf
  # Under emulation on a busy machine, udev can take longer than the usual 90 seconds to announce a device.
  mkdir -p root/etc/systemd/system.conf.d
  printf '[Manager]\nDefaultDeviceTimeoutSec=600\n' >root/etc/systemd/system.conf.d/lab.conf
}

# About ninety are for desktop and build programs that no guest has, and each is parsed at every boot.
drop_idle_apparmor_profiles() {
  local kept='runc|crun|busybox|unix-chkpwd|unprivileged_userns|lsb_release'
  find root/etc/apparmor.d -maxdepth 1 -type f -regextype posix-extended ! -regex ".*/($kept)" -delete
}

remove_identity() {
  rm -f root/etc/ssh/ssh_host_* root/etc/hostname root/var/lib/dbus/machine-id
  : >root/etc/machine-id
  ln -sf ../run/systemd/resolve/stub-resolv.conf root/etc/resolv.conf
}

mount_copy
extract_kernel
configure_cloud_init
configure_units
drop_idle_apparmor_profiles
remove_identity
echo '/dev/vda / ext4 defaults 0 1' >root/etc/fstab
# The file starts as zeros, so the guest need not write any.
mkfs.ext4 -q -d root -E assume_storage_prezeroed=1 disk.img 16G
umount root
rm -r base changes work root
