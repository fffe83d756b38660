#!/bin/bash
# Usage: disk.sh LUN [DEVICE MAJOR MINOR]
# Does what udev does with Azure's rules when a data disk comes or, without a device, goes.
set -euo pipefail
link=/dev/disk/azure/scsi1/lun$1
rm -f "$link"
[[ ${2-} ]] || exit 0
mkdir -p "${link%/*}"
[[ -e $2 ]] || mknod "$2" b "$3" "$4"
ln -s "$2" "$link"
