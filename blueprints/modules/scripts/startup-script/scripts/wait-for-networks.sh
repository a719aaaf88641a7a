#!/bin/bash
# Makes network-online.target wait for every interface, now and at each later boot.

if systemctl is-active --quiet systemd-networkd; then
  wait=(/lib/systemd/systemd-networkd-wait-online --timeout=180)
else
  wait=("$(command -v nm-online)" --wait-for-startup --timeout=180)
fi

cat >/etc/systemd/system/all-networks-online.service <<END
[Unit]
Description=Wait for every network interface
After=network.target
Before=network-online.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=-${wait[*]}

[Install]
WantedBy=network-online.target
END
systemctl daemon-reload
systemctl enable --now all-networks-online.service
