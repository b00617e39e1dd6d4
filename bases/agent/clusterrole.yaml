apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: npu-agent
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch, patch]
- apiGroups: [""]
  resources: [nodes/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
