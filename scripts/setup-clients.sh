#!/bin/sh
# Installs python-jenkins and Jenkins Job Builder for the tests of /jenkins, if they are missing.
set -eu

command -v jenkins-jobs >/dev/null 2>&1 && exit 0
sh "$(dirname "$0")/apt-install.sh" python3-jenkins jenkins-job-builder && exit 0
printf 'Jenkins Job Builder is needed. Install it in one of these ways, and run this again:\n\n  %s\n  %s\n\n' \
  'sudo apt-get install -y python3-jenkins jenkins-job-builder' 'pipx install jenkins-job-builder' >&2
exit 1
