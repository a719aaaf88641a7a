#!/bin/bash
# usage: install-agents.sh AGENT...

for agent in "$@"; do
  done_marker=/var/lib/clusterplane-installed-$agent-agent
  [[ -e $done_marker ]] && continue
  download --remote-name "https://dl.google.com/cloudagents/add-$agent-agent-repo.sh"
  retry bash "add-$agent-agent-repo.sh" --also-install
  touch "$done_marker"
done
