#!/bin/bash
echo "$(cat words), $1" >"$VM_ROOT/greeting"
