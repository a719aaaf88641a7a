#!/bin/bash
# usage: set-proxy.sh PROXY EXCEPTIONS

printf 'export http_proxy=%q https_proxy=%q no_proxy=%q\n' "$1" "$1" "$2" >/etc/profile.d/proxy.sh
