{{- define "jsched.name" -}}
{{- if or (contains "jsched" .Release.Name) (contains .Chart.Name .Release.Name) -}}
{{ .Release.Name }}
{{- else -}}
{{ .Release.Name }}-jsched
{{- end -}}
{{- end }}

{{- define "jsched.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "jsched.labels" -}}
{{ include "jsched.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "jsched.metadata" -}}
name: {{ include "jsched.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "jsched.labels" . | nindent 2 }}
{{- end }}

{{- define "jsched.serviceUrl" -}}
http://{{ include "jsched.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}
{{- end }}

{{- define "jsched.publicUrl" -}}
{{- if .Values.publicUrl -}}
{{ .Values.publicUrl }}
{{- else if .Values.ingress.enabled -}}
http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- else -}}
{{ include "jsched.serviceUrl" . }}
{{- end -}}
{{- end }}

{{/* The container's variables. The four secrets are named, so that a missing one shows in the pod's status. */}}
{{- define "jsched.env" -}}
{{- $secrets := list "DATABASE_URL" "REDIS_URL" "JSCHED_ADMIN_TOKEN" "JSCHED_SECRET_KEY" }}
{{- $own := dict "HOST" "0.0.0.0" "PORT" "3000" "JSCHED_PUBLIC_URL" (include "jsched.publicUrl" .) }}
{{- if and (or .Values.ca.configMap .Values.ca.secret) .Values.ca.trust }}
{{- $_ := set $own "NODE_EXTRA_CA_CERTS" (print "/etc/jsched/ca/" .Values.ca.trust) }}
{{- end }}
{{- if .Values.pools.enabled }}
{{- $_ := set $own "JSCHED_POOL_NAMESPACE" .Values.pools.namespace }}
{{- $_ := set $own "JSCHED_POOL_SCHEDULER_URL" (include "jsched.serviceUrl" .) }}
{{- end }}
{{- range $name := keys .Values.settings }}
{{- if has $name $secrets }}{{ fail (printf "settings.%s is a secret; put it in existingSecret" $name) }}{{ end }}
{{- if hasKey $own $name }}{{ fail (printf "settings.%s is set by the chart, from its other values" $name) }}{{ end }}
{{- end }}
{{- range $secrets }}
- name: {{ . }}
  valueFrom:
    secretKeyRef: { name: {{ $.Values.existingSecret | quote }}, key: {{ . }} }
{{- end }}
{{- /* Helm would print a large number as 1e+06, and Kubernetes expands $(NAME). */}}
{{- range $name, $value := merge $own .Values.settings }}
- name: {{ $name | quote }}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
