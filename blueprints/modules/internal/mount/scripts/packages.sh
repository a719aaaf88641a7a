#!/bin/bash
# Put in front of each of our runners: installs packages on Debian, Ubuntu and Rocky Linux.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

has() { command -v "$1" >/dev/null; }

os_release() { sed -n "s/^$1=//p" /etc/os-release | tr -d '"'; }

# A new VM's own updates hold the package lock for a while, and its NAT may not be ready.
retry() {
  for _ in {1..19}; do
    "$@" && return
    sleep 15
  done
  "$@"
}

download() { curl --fail --silent --show-error --location --retry 5 "$@"; }

install_packages() {
  if has apt-get; then
    retry apt-get update --quiet --allow-releaseinfo-change
    retry apt-get install --quiet --yes --no-install-recommends --option Dpkg::Options::=--force-confold "$@"
  else
    retry dnf install --assumeyes "$@"
  fi
}
