#!/bin/sh
# Installs the Kubernetes API server and the etcd that the tests of pools and of the chart run against.
exec sh "$(dirname "$0")/conda-install.sh" kubernetes kube-apiserver kubernetes-server etcd
