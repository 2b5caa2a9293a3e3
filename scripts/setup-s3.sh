#!/bin/sh
# Installs SeaweedFS, the S3 server of the tests and of bench/artifacts.mjs, into .tools/ unless it is there or on the PATH.
set -eu
cd "$(dirname "$0")/.."
folder="$PWD/.tools/seaweedfs"

has() { command -v "$1" >/dev/null 2>&1; }

if [ -x "$folder/bin/weed" ] || has weed; then exit 0; fi
for installer in micromamba mamba conda; do
  has "$installer" || continue
  echo "Installing seaweedfs into .tools/" >&2
  rm -rf "$folder"
  "$installer" create -y -q -p "$folder" --override-channels -c conda-forge seaweedfs >&2 && exit 0
done
if has brew; then line='brew install seaweedfs'
else line="micromamba create -y -p '$folder' --override-channels -c conda-forge seaweedfs"
fi
printf 'The tests need SeaweedFS as their S3 server. Install it, and run this again:\n\n  %s\n\n' "$line" >&2
exit 1
