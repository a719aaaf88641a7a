#!/bin/bash
set -euo pipefail

for timer in apt-daily.timer apt-daily-upgrade.timer dnf-automatic.timer; do
  if systemctl cat "$timer" >/dev/null 2>&1; then
    systemctl disable --now "$timer"
  fi
done
