{{- if .Values.ingress.enabled }}
{{- $host := required "ingress.host must be set when ingress.enabled is" .Values.ingress.host -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "jsched.metadata" . | nindent 2 }}
  annotations: {{- toYaml .Values.ingress.annotations | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "jsched.name" . }}, port: { name: http } }
{{- end }}
