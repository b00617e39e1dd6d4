apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pods-node-ascend-device-plugin-role
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update]}
- {apiGroups: [""], resources: [events], verbs: [create]}
- {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
# The plugin asks its kubelet for the node's pods.
- {apiGroups: [""], resources: [nodes/proxy], verbs: [get]}
- {apiGroups: [""], resources: [nodes/status], verbs: [get, update, patch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, update, patch]}
