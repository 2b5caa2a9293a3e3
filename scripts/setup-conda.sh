#!/bin/sh
# Installs the programs from conda-forge that `npm run test:conda` needs: SeaweedFS for S3, the Kubernetes API server
# and etcd for pools and the chart, Helm, and Docker Compose.
set -eu
cd "$(dirname "$0")"

sh setup-s3.sh
sh conda-install.sh kubernetes kube-apiserver kubernetes-server etcd
sh conda-install.sh packages helm kubernetes-helm docker-compose
