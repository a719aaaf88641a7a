#!/bin/bash
# Slurm takes one prolog and one epilog. This one runs every script in the folder named after it.
set -euo pipefail
export PATH=${PATH:-/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin}

for script in "$0".d/*; do
  "$script"
done
