#!/bin/bash
disk=/dev/disk/by-id/google-slurm-state directory=/var/spool/slurm

mountpoint --quiet "$directory" && exit
blkid "$disk" >/dev/null || mkfs.ext4 -q "$disk"
mkdir -p "$directory"
mount "$disk" "$directory"
