#!/bin/sh
# Installs SeaweedFS, the S3 server of the tests and of bench/artifacts.mjs, unless it is on the PATH.
command -v weed >/dev/null 2>&1 || exec sh "$(dirname "$0")/conda-install.sh" seaweedfs weed seaweedfs
