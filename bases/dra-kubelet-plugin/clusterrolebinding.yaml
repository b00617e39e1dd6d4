apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: npu-dra-plugin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: npu-dra-plugin
subjects:
- kind: ServiceAccount
  name: npu-dra-plugin
  namespace: npu-system
