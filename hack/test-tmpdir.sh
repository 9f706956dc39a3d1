#!/usr/bin/env bash
# Prints the directory for the tests' temporary files. In memory, etcd waits for no disk at each write.
set -euo pipefail

memory=/dev/shm
wanted_kib=$((8 << 20))

# A container's is often tiny, or runs no programs.
if [[ -z ${TMPDIR:-} ]] && [[ -w $memory ]] && ! grep -q " $memory .*noexec" /proc/mounts &&
  (($(df --output=avail -k "$memory" | tail -1) >= wanted_kib)); then
  echo "$memory"
else
  echo "${TMPDIR:-/tmp}"
fi
