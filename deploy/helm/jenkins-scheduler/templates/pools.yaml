{{- if .Values.pools.enabled }}
{{- $namespace := required "pools.namespace must be set when pools.enabled is" .Values.pools.namespace }}
{{- if eq $namespace .Release.Namespace }}{{ fail "pools.namespace must not be that of the release, whose Secret any pod template could then read" }}{{ end }}
{{- /* Releases of one name in several namespaces may share that of the pools. */}}
{{- $name := printf "%s.%s" (include "jsched.name" .) .Release.Namespace -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "jsched.labels" . | nindent 4 }}
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "jsched.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "jsched.name" . }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}
