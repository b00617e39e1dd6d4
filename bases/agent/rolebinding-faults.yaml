apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: npu-agent-faults
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: npu-agent-faults
subjects:
- kind: ServiceAccount
  name: npu-agent
  namespace: npu-system
