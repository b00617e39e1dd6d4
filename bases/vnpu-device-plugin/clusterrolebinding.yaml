apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vnpu-device-plugin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vnpu-device-plugin
subjects:
- kind: ServiceAccount
  name: npu-device-plugin
  namespace: xpu
