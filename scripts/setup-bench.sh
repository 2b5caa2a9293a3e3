#!/bin/sh
# Installs and builds whatever `npm run bench` needs and is missing.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin:/usr/local/sbin"

sh scripts/setup.sh
command -v gearmand >/dev/null 2>&1 || sh scripts/apt-install.sh gearman-job-server ||
  echo 'The benchmark "accept" needs gearmand (on Debian: sudo apt-get install gearman-job-server).' >&2
