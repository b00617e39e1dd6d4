apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: npu-agent-slices
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: npu-agent-slices
subjects:
- kind: ServiceAccount
  name: npu-agent
  namespace: npu-system
