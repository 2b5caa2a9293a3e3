#!/bin/sh
# Usage: need.sh PROGRAM:PACKAGE...
# Installs the Debian package of each program that is missing.
set -eu
PATH="$PATH:/usr/sbin"

packages=
for pair in "$@"; do
  command -v "${pair%:*}" >/dev/null 2>&1 || packages="${packages:+$packages }${pair#*:}"
done
[ -z "$packages" ] || sh "$(dirname "$0")/apt-install.sh" $packages && exit 0
echo "Some programs are missing. On Debian: sudo apt-get install $packages" >&2
exit 1
