#!/bin/sh
# Installs Debian packages, as root or by sudo without a password. Fails where it can't.
set -eu

command -v apt-get >/dev/null 2>&1
as_root=
[ "$(id -u)" = 0 ] || as_root='sudo -n'
$as_root true 2>/dev/null
# Several setup scripts may run side by side, and apt takes one at a time.
exec 9<"$0"
flock 9
echo "Installing $*" >&2
$as_root apt-get update -qq >&2
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
