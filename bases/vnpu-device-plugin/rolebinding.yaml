apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: npu-device-plugin
  namespace: xpu
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: npu-device-plugin
subjects:
- kind: ServiceAccount
  name: npu-device-plugin
  namespace: xpu
