#!/bin/bash
# usage: configure-ssh.sh HOST_PATTERN...

mkdir -p /etc/ssh/ssh_config.d
cat >/etc/ssh/ssh_config.d/40-cluster.conf <<END
Host $*
  IdentityFile ~/.ssh/id_cluster
  StrictHostKeyChecking no
  UserKnownHostsFile /dev/null
  LogLevel ERROR
END

cat >/etc/profile.d/cluster-ssh-key.sh <<'END'
if [ "$(id -u)" -ne 0 ] && [ -w "$HOME" ] && [ ! -e "$HOME/.ssh/id_cluster" ]; then
  (umask 077 && mkdir -p "$HOME/.ssh" && cd "$HOME/.ssh" &&
    ssh-keygen -q -t ed25519 -N '' -f id_cluster && cat id_cluster.pub >>authorized_keys)
fi
END
