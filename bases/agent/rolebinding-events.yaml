apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: npu-agent-events
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: npu-agent-events
subjects:
- kind: ServiceAccount
  name: npu-agent
  namespace: npu-system
