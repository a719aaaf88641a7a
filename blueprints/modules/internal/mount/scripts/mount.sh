#!/bin/bash
# usage: mount.sh DEVICE DIRECTORY FS_TYPE OPTIONS
device=$1 directory=$2 fs_type=$3 options=$4

# After a reboot, /etc/fstab may get there first.
mount_once() { mountpoint --quiet "$directory" || mount --types "$fs_type" --options "$options" "$device" "$directory"; }

mkdir -p "$directory"
# The server may itself be booting, as a Slurm controller is when its login node starts.
retry mount_once

entry="${device// /\\040} ${directory// /\\040} $fs_type $options,_netdev,nofail 0 0"
grep --quiet --line-regexp --fixed-strings -- "$entry" /etc/fstab || echo "$entry" >>/etc/fstab
