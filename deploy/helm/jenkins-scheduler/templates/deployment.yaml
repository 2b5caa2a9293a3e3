{{- $secret := required "existingSecret must name a Secret with DATABASE_URL, REDIS_URL, JSCHED_ADMIN_TOKEN and JSCHED_SECRET_KEY" .Values.existingSecret }}
{{- $repository := required "image.repository must say where you pushed the image of docker/Dockerfile" .Values.image.repository }}
{{- if and .Values.ca.configMap .Values.ca.secret }}{{ fail "ca.configMap and ca.secret are both set; choose one" }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "jsched.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # A pod leaves only when its successor has been ready for a while.
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "jsched.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "jsched.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "jsched.name" . }}
      automountServiceAccountToken: {{ .Values.pools.enabled }}
      # A Service named jsched-artifact would add variables that look like settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.graceSeconds }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        # Not required: an update would then need a node more than there are replicas.
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
            - weight: {{ $weight }}
              podAffinityTerm:
                topologyKey: {{ $key }}
                labelSelector:
                  matchLabels: {{- include "jsched.selector" $ | nindent 20 }}
            {{- end }}
        {{- end }}
      containers:
        - name: scheduler
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          ports:
            - { name: http, containerPort: 3000 }
          envFrom:
            - secretRef: { name: {{ quote $secret }} }
          env: {{- include "jsched.env" . | trim | nindent 12 }}
          # It listens once it has migrated, and may wait 10 minutes for another instance that does.
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 2
            failureThreshold: 450
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ quote .Values.shutdown.delaySeconds }}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if or .Values.ca.configMap .Values.ca.secret }}
            - { name: ca, mountPath: /etc/jsched/ca, readOnly: true }
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- with .Values.ca.configMap }}
        - { name: ca, configMap: { name: {{ quote . }} } }
        {{- end }}
        {{- with .Values.ca.secret }}
        - { name: ca, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
