#!/bin/sh
# Installs Helm, Docker Compose and systemd-analyze, by which the tests check docker/ and deploy/. --full adds HAProxy.
set -eu
cd "$(dirname "$0")"
PATH="$PATH:/usr/sbin"

need() {
  command -v "$1" >/dev/null 2>&1 || sh apt-install.sh "$2" && return
  echo "The tests need $1. On Debian: sudo apt-get install $2" >&2
  exit 1
}

sh conda-install.sh packages helm kubernetes-helm docker-compose
need systemd-analyze systemd
need ps procps
[ "${1:-}" != --full ] || need haproxy haproxy
