#!/bin/sh
# Puts Debian's promtool, which checks the metrics and the files in monitoring/, into .tools/ unless it is there or on the PATH.
set -eu
cd "$(dirname "$0")/.."
folder="$PWD/.tools/promtool"

has() { command -v "$1" >/dev/null 2>&1; }

# Installing the package would start a Prometheus, so it is only unpacked. Since Debian 13 promtool has a package of its own.
unpack() {
  for package in promtool prometheus; do
    (cd "$download" && apt-get download -qq "$package" 2>/dev/null) || continue
    dpkg-deb -x "$download/$package"_*.deb "$download" &&
      mkdir -p "$folder/bin" && mv "$download/usr/bin/promtool" "$folder/bin/" && return 0
  done
  return 1
}

if [ -x "$folder/bin/promtool" ] || has promtool; then exit 0; fi
if has apt-get; then
  echo "Unpacking promtool into .tools/" >&2
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  unpack && exit 0
  as_root=
  [ "$(id -u)" = 0 ] || as_root='sudo -n'
  $as_root apt-get update -qq >&2 && unpack && exit 0
  line='sudo apt-get update'
elif has brew; then line='brew install prometheus'
else line='(your package manager) install prometheus'
fi
printf 'The tests need promtool, which comes with Prometheus. Run this, and then the tests again:\n\n  %s\n\n' "$line" >&2
exit 1
