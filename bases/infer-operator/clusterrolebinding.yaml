apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: infer-operator-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: infer-operator-manager-role
subjects:
- kind: ServiceAccount
  name: infer-operator-manager
  namespace: mindx-dl
