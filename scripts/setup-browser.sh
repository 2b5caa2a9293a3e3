#!/bin/sh
# Installs Chromium and a Chinese font for the browser tests, if they are missing.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
has_browser() { [ -n "${JSCHED_TEST_CHROMIUM:-}" ] || has chromium || has chromium-browser || has google-chrome; }
has_font() { has fc-list && [ -n "$(fc-list :lang=zh)" ]; }

packages=
has_browser || packages=chromium
has_font || packages="${packages:+$packages }fontconfig fonts-wqy-microhei"
[ -n "$packages" ] || exit 0

if has apt-get; then
  sh "$(dirname "$0")/apt-install.sh" $packages && exit 0
  line="sudo apt-get update && sudo apt-get install -y $packages"
else
  line='(your package manager) install chromium'
fi
# The tests pass without the font: it only makes Chinese readable in a screenshot.
has_browser && exit 0
printf 'Chromium is needed. Install it, or name its program in JSCHED_TEST_CHROMIUM, and run this again:\n\n  %s\n\n' "$line" >&2
exit 1
