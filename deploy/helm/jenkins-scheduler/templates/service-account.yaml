apiVersion: v1
kind: ServiceAccount
metadata: {{- include "jsched.metadata" . | nindent 2 }}
automountServiceAccountToken: false
