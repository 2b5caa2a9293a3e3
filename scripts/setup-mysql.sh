#!/bin/sh
# Installs MySQL 8.4 and its client programs, for `npm run test:mysql`.
exec sh "$(dirname "$0")/conda-install.sh" mysql mysqldump mysql-server=8.4 mysql-client=8.4
