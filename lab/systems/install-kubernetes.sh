#!/bin/bash
# Builds, in OUT, a layer over BASE with the Kubernetes packages, and a containerd root that holds the images.
# The package in RUNTIME, if given, takes the place of Debian's containerd.
set -euo pipefail
out=$1 base=$2 packages=$3 images=$4 runtime=${5:-}
umask 022
cd "$out"

mkdir root containerd work merged
ln -s "$base" base
mount -t overlay overlay -o lowerdir=base,upperdir=root,workdir=work,volatile merged
mount -t tmpfs tmpfs merged/run
mount -t proc proc merged/proc
mount --rbind /dev merged/dev
mkdir merged/run/packages

if [[ $runtime ]]; then
  mount --bind "$runtime" merged/run/packages
  chroot merged sh -c 'dpkg --purge containerd runc && dpkg --install /run/packages/*.deb'
fi

mkdir -p merged/var/lib/containerd
mount --bind "$packages" merged/run/packages
mount --bind containerd merged/var/lib/containerd

printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >merged/run/containerd.toml
chroot merged containerd --config /run/containerd.toml --log-level error &
containerd=$!
chroot merged sh -c 'dpkg --install /run/packages/*.deb'
tar --create --directory "$images" . | chroot merged ctr --namespace k8s.io images import -
kill "$containerd"
wait "$containerd"

umount --lazy merged
rm -r base work merged
