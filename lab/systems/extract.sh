#!/bin/bash
# Unpacks Debian packages and their libraries into ROOT, so that their programs run under chroot.
set -euo pipefail
root=$1 codename=$2 packages=$3
umask 022

mmdebstrap --variant=extract --include="$packages" --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
  "$codename" "$root"

mkdir -p "$root/usr/lib64"
for folder in bin lib lib64; do
  [[ -e $root/$folder ]] || ln -s "usr/$folder" "$root/$folder"
done
