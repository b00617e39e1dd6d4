apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: npu-dra-plugin
  namespace: npu-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: npu-dra-plugin
subjects:
- kind: ServiceAccount
  name: npu-dra-plugin
  namespace: npu-system
