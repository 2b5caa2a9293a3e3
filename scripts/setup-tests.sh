#!/bin/sh
# Installs and builds all that the tests need, side by side.
set -eu
cd "$(dirname "$0")"

sh setup.sh &
product=$!
{ sh setup-s3.sh && sh setup-kubernetes.sh && sh setup-packages.sh; } &
store=$!
failed=0
{ sh setup-browser.sh && sh setup-clients.sh && sh setup-promtool.sh; } || failed=1
for part in $product $store; do wait "$part" || failed=1; done
exit $failed
