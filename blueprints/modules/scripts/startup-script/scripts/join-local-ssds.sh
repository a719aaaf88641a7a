#!/bin/bash
# usage: join-local-ssds.sh DIRECTORY FS_TYPE PERMISSIONS
# Runs at each boot: Local SSDs keep their data over a reboot, and come back blank after a stop.
directory=$1 fs_type=$2 permissions=$3

mountpoint --quiet "$directory" && exit
mkdir -p "$directory"
mapfile -t disks < <(find /dev/disk/by-id -regex '.*/google-local-\(nvme-\)?ssd-[0-9]+' | sort)

if ((${#disks[@]} > 0)); then
  if ! device=$(blkid --label local-ssds); then
    device=${disks[0]}
    if ((${#disks[@]} > 1)); then
      has mdadm || install_packages mdadm
      device=/dev/md/local-ssds
      mdadm --create "$device" --run --level=0 --raid-devices=${#disks[@]} "${disks[@]}"
    fi
    [[ $fs_type != xfs ]] || has mkfs.xfs || install_packages xfsprogs
    mkfs --type "$fs_type" -L local-ssds "$device"
  fi
  mount "$device" "$directory"
else
  echo "This VM has no Local SSD, so $directory is on its boot disk."
fi
chmod "$permissions" "$directory"
