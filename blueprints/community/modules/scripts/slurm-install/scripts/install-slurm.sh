#!/bin/bash

has slurmd && exit
has apt-get || {
  echo "This image has no Slurm, and its distribution's is too old. Use Debian 12, Ubuntu 22.04 or later, or bake Slurm in." >&2
  exit 1
}

install_packages slurmctld slurmd slurm-client munge nfs-common
# Slurm 23.11 and later can authenticate without munge, with these.
for package in sackd slurm-wlm-jwt-plugin; do
  if apt-cache show "$package" >/dev/null 2>&1; then
    install_packages "$package"
  fi
done
# Each host starts the daemon of its own role, once its file systems are mounted.
systemctl disable --now slurmctld slurmd
