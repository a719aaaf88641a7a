#!/bin/bash
# usage: install-docker.sh WORLD_WRITABLE DAEMON_CONFIG
world_writable=$1 daemon_config=$2

if ! has dockerd; then
  if has apt-get; then
    repository=https://download.docker.com/linux/$(os_release ID)
    download --output /usr/share/keyrings/docker.asc "$repository/gpg"
    echo "deb [signed-by=/usr/share/keyrings/docker.asc] $repository $(os_release VERSION_CODENAME) stable" \
      >/etc/apt/sources.list.d/docker.list
  else
    download --output /etc/yum.repos.d/docker-ce.repo https://download.docker.com/linux/centos/docker-ce.repo
  fi
  install_packages docker-ce docker-ce-cli containerd.io docker-buildx-plugin docker-compose-plugin
fi

if [[ -n $daemon_config ]]; then
  install -D --mode 644 /dev/stdin /etc/docker/daemon.json <<<"$daemon_config"
fi
if [[ $world_writable == true ]]; then
  install -D --mode 644 /dev/stdin /etc/systemd/system/docker.socket.d/everyone.conf <<<$'[Socket]\nSocketMode=0666'
fi
systemctl daemon-reload
systemctl enable docker.service
systemctl stop docker.service docker.socket
systemctl start docker.socket docker.service
