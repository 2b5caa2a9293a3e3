#!/bin/sh
# Installs and builds all that `npm test` needs, from Debian and npm alone.
set -eu
cd "$(dirname "$0")"

sh setup.sh &
product=$!
failed=0
{
  sh need.sh git:git groovy:groovy openssl:openssl ps:procps systemd-analyze:systemd &&
    sh setup-browser.sh && sh setup-clients.sh && sh setup-promtool.sh &&
    sh need.sh tinyproxy:tinyproxy-bin
} || failed=1
wait $product || failed=1
exit $failed
