#!/bin/sh
# Installs MySQL 8.4 and its client programs, for `npm run test:mysql`, into .tools/ unless they are there.
set -eu
cd "$(dirname "$0")/.."
folder="$PWD/.tools/mysql"
packages='mysql-server=8.4 mysql-client=8.4'

if [ -x "$folder/bin/mysqld" ] && [ -x "$folder/bin/mysqldump" ]; then exit 0; fi
for installer in micromamba mamba conda; do
  command -v "$installer" >/dev/null 2>&1 || continue
  echo "Installing MySQL into .tools/" >&2
  rm -rf "$folder"
  "$installer" create -y -q -p "$folder" --override-channels -c conda-forge $packages >&2 && exit 0
done
printf 'These tests need MySQL 8.4. Install it, and run this again:\n\n  %s\n\n' \
  "micromamba create -y -p '$folder' --override-channels -c conda-forge $packages" >&2
exit 1
