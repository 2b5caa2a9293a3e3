# All that the scheduler needs for its pools. The Helm chart makes the same; without it:
#   kubectl apply -n NAMESPACE -f pools-rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jsched
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jsched-pools
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jsched-pools
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: jsched-pools
subjects:
  - kind: ServiceAccount
    name: jsched
