apiVersion: v2
name: jenkins-scheduler
description: Many stock Jenkins controllers behind one highly available API
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
