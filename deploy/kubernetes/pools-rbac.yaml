# All that the scheduler needs for its pools; the Helm chart makes the like. Name its service account at the end, and run:
#   kubectl apply -n NAMESPACE_OF_THE_POOLS -f pools-rbac.yaml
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
    # Not that of the pools, where any pod template could read the scheduler's secrets.
    namespace: jsched
