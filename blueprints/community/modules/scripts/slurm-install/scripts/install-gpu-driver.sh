#!/bin/bash
# usage: install-gpu-driver.sh [--always]

has_gpu() { grep --quiet --line-regexp 0x10de /sys/bus/pci/devices/*/vendor; }

has_gpu || [[ ${1:-} == --always ]] || exit 0

if ! has nvidia-smi; then
  has apt-get || {
    echo "This image has no GPU driver, and one can be installed only on Debian and Ubuntu. Bake it in." >&2
    exit 1
  }
  system=$(os_release ID)$(os_release VERSION_ID | tr -d .)
  architecture=$(uname -m | sed s/aarch64/sbsa/)
  download --output cuda-keyring.deb \
    "https://developer.download.nvidia.com/compute/cuda/repos/$system/$architecture/cuda-keyring_1.1-1_all.deb"
  # On Debian the driver needs packages from contrib.
  [[ $system != debian* ]] || sed -i 's/^Components: main$/& contrib/' /etc/apt/sources.list.d/debian.sources
  retry dpkg --install cuda-keyring.deb
  install_packages "linux-headers-$(uname -r)" nvidia-open
fi

# This also creates /dev/nvidia*, without which slurmd reports no GPUs.
if has_gpu; then
  nvidia-smi --persistence-mode=1
fi
