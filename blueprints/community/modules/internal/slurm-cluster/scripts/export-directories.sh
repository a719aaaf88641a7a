#!/bin/bash
# usage: export-directories.sh DIRECTORY...

if ! has exportfs; then
  if has apt-get; then install_packages nfs-kernel-server; else install_packages nfs-utils; fi
fi
mkdir -p /etc/exports.d "$@"
# Root is not squashed because a login node creates each user's home. The firewall decides who may connect.
printf '%s *(rw,no_subtree_check,no_root_squash)\n' "$@" >/etc/exports.d/slurm.exports
systemctl enable --now nfs-server
exportfs -ra
