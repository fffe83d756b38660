#!/bin/bash
# Runs the host in the current folder until it powers off, and boots it again whenever it reboots.
# It has a mount namespace of its own, and its stdin holds the lock that says the host is on.
set -euo pipefail
layers=$1
echo $$ >supervisor.pid

# The kernel ends a process namespace that asks for a reboot with SIGHUP.
rebooted=129

mkdir -p root
# Not runc itself, which whoever waits for this boot may be creating.
rm -rf work runc/host
mkdir work
# "volatile" makes fsync free, so etcd keeps its deadlines on a disk that many hosts share.
mount -t overlay overlay -o "lowerdir=$layers,upperdir=disk,workdir=work,volatile" root

status=$rebooted
while ((status == rebooted)); do
  status=0
  runc --root runc run host </dev/null || status=$?
done
echo "The host stopped with status $status."
