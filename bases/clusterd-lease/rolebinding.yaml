apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: clusterd-lease
  namespace: mindx-dl
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: clusterd-lease
subjects:
- kind: ServiceAccount
  name: clusterd
  namespace: mindx-dl
