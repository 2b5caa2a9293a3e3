#!/bin/sh
# Usage: conda-install.sh FOLDER PROGRAM PACKAGE...
# Installs conda-forge's packages into .tools/FOLDER, unless PROGRAM is there already.
set -eu
cd "$(dirname "$0")/.."
folder="$PWD/.tools/$1"
program=$2
shift 2

[ ! -x "$folder/bin/$program" ] || exit 0
for installer in micromamba mamba conda; do
  command -v "$installer" >/dev/null 2>&1 || continue
  echo "Installing $* into .tools/" >&2
  rm -rf "$folder"
  "$installer" create -y -q -p "$folder" --override-channels -c conda-forge "$@" >&2 && exit 0
done
printf 'This needs %s from conda-forge. Install micromamba or conda, and run this again.\n' "$*" >&2
exit 1
