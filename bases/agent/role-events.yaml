apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: npu-agent-events
  namespace: default
rules:
# Events about a Node, which has no namespace, go to this one.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
