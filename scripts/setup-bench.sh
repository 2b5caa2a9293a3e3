#!/bin/sh
# Installs and builds whatever `npm run bench` needs and is missing. Without one of these, only one benchmark suffers.
set -eu
cd "$(dirname "$0")"

sh setup.sh
sh need.sh gearmand:gearman-job-server || echo 'The benchmark "accept" will run without gearmand.' >&2
sh setup-browser.sh || echo 'The benchmark "dashboard" will fail.' >&2
sh setup-s3.sh || echo 'The benchmark "artifacts" will fail.' >&2
