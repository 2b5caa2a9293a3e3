#!/bin/sh
# Installs and builds whatever `npm test` and `npm run demo` need and is missing.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin:/usr/local/sbin"

has() { command -v "$1" >/dev/null 2>&1; }

install_servers() {
  packages='mariadb-server redis-server'
  if has apt-get; then
    sh scripts/apt-install.sh $packages && return
    line="sudo apt-get update && sudo apt-get install -y $packages"
  elif has brew; then line='brew install mariadb redis'
  elif has dnf; then line='sudo dnf install -y mariadb-server redis'
  elif has zypper; then line='sudo zypper install -y mariadb redis'
  elif has pacman; then line='sudo pacman -S mariadb redis'
  elif has apk; then line='sudo apk add mariadb mariadb-client redis'
  else line='(your package manager) install mariadb redis'
  fi
  printf 'MariaDB and Redis are needed. Install them, and run this again:\n\n  %s\n\n' "$line" >&2
  exit 1
}

{ { has mariadbd && has redis-server; } || install_servers; } &
servers=$!
if [ ! -f node_modules/.package-lock.json ] || [ -n "$(find package-lock.json -newer node_modules/.package-lock.json)" ]; then
  npm ci --include=dev --no-audit --no-fund --loglevel=error >&2
fi
# It builds only if a source has changed, so that a second set-up leaves dist/ alone while tests use it.
built=.tools/built
if [ ! -f $built ] || [ ! -f dist/main.js ] || [ ! -d dist/web ] ||
  [ -n "$(find src web package.json package-lock.json tsconfig.json -path web/generated -prune -o -newer $built -print)" ]; then
  npm run --silent build
  mkdir -p .tools
  touch $built
fi
wait $servers
