apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vnpu-device-plugin
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, update, patch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, patch]}
