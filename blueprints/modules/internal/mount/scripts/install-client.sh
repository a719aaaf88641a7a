#!/bin/bash
# usage: install-client.sh FS_TYPE

install_gcsfuse() {
  if has apt-get; then
    download --output /usr/share/keyrings/gcsfuse.asc https://packages.cloud.google.com/apt/doc/apt-key.gpg
    echo "deb [signed-by=/usr/share/keyrings/gcsfuse.asc] https://packages.cloud.google.com/apt" \
      "gcsfuse-$(os_release VERSION_CODENAME) main" >/etc/apt/sources.list.d/gcsfuse.list
  else
    rpm --import https://packages.cloud.google.com/yum/doc/rpm-package-key.gpg
    printf '%s\n' '[gcsfuse]' 'name=Cloud Storage FUSE' 'gpgcheck=1' \
      "baseurl=https://packages.cloud.google.com/yum/repos/gcsfuse-el7-$(uname -m)" >/etc/yum.repos.d/gcsfuse.repo
  fi
  install_packages gcsfuse
}

case $1 in
nfs | nfs4)
  has mount.nfs && exit
  if has apt-get; then install_packages nfs-common; else install_packages nfs-utils; fi
  ;;
gcsfuse)
  has gcsfuse || install_gcsfuse
  ;;
*)
  has "mount.$1" || {
    echo "This image has no $1 client, and only those for nfs and gcsfuse can be installed. Bake it in." >&2
    exit 1
  }
  ;;
esac
