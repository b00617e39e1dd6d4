apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ascend-operator-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ascend-operator-manager-role
subjects:
- kind: ServiceAccount
  name: ascend-operator-manager
  namespace: mindx-dl
