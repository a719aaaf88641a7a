#!/bin/bash
# usage: install-ansible.sh VIRTUAL_ENVIRONMENT
environment=$1

if [[ ! -x $environment/bin/ansible-playbook ]]; then
  if has apt-get; then install_packages python3-venv; else install_packages python3-pip; fi
  # The system's Python, whose packages give Ansible apt, dnf and SELinux. pip picks the newest Ansible that fits it.
  /usr/bin/python3 -m venv --system-site-packages "$environment"
  retry "$environment/bin/pip" install --quiet --upgrade pip
  retry "$environment/bin/pip" install --quiet ansible
fi
ln --symbolic --force "$environment"/bin/ansible* /usr/bin/
