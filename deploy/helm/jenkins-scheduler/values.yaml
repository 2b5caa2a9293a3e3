image:
  # Required. Where you pushed the image of docker/Dockerfile.
  repository: ''
  # By default, the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Required. A Secret with DATABASE_URL, REDIS_URL, JSCHED_ADMIN_TOKEN and JSCHED_SECRET_KEY.
# Its other keys become settings too, so put S3 keys and alert URLs there.
existingSecret: ''

replicas: 2

# Where callers reach the API. By default, the Ingress's host, or else the Service.
publicUrl: ''

# Any other setting of .env.example that is no secret, such as JSCHED_TIME_ZONE: Europe/Berlin.
settings: {}

# Variables as a container takes them, for valueFrom.
extraEnv: []

# Private certificate authorities, from a ConfigMap or a Secret. All its keys are files in /etc/jsched/ca/.
ca:
  configMap: ''
  secret: ''
  # The file that every TLS connection trusts, beside the public authorities. '' for none.
  trust: ca.crt

# Lets the scheduler start controllers as pods.
pools:
  enabled: false
  # It must exist. Whoever may create pods there can read its Secrets, so it should hold nothing else.
  namespace: ''

serviceAccount:
  # Such as eks.amazonaws.com/role-arn, for JSCHED_ARTIFACT_S3_CREDENTIALS: aws.
  annotations: {}

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ''
  host: ''
  # A Secret with the host's certificate.
  tlsSecret: ''
  # Allow answers to take over 60 s, and requests to be as large as a plugin.
  annotations: {}

shutdown:
  # How long a pod that is being removed goes on serving, while every node and Ingress learns of it.
  delaySeconds: 10
  # How long it may take to stop after that.
  graceSeconds: 60

resources:
  requests: { cpu: 250m, memory: 512Mi }
  limits: { memory: 2Gi }

# Where the cluster assigns the user, as OpenShift does, set the last three to null.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000

# By default, the pods prefer different nodes and different zones.
affinity: {}
nodeSelector: {}
tolerations: []
priorityClassName: ''
podAnnotations: {}
podLabels: {}

# For JSCHED_ARTIFACT_DIR, which needs a volume that all pods can write.
extraVolumes: []
extraVolumeMounts: []
