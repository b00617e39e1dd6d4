apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: npu-agent-faults
  namespace: kube-system
rules:
# The device plugin names its ConfigMap after the node, so no name can be given here.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
