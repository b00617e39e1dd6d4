apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: npu-agent-slices
rules:
- apiGroups: [resource.k8s.io]
  resources: [resourceslices]
  verbs: [list, watch]
