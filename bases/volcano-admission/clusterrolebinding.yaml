apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: volcano-admission-role
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: volcano-admission
subjects:
- kind: ServiceAccount
  name: volcano-admission
  namespace: volcano-system
