apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "jsched.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # While the database is away no pod is ready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "jsched.selector" . | nindent 6 }}
