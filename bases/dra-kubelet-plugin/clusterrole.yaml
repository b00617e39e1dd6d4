apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: npu-dra-plugin
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
- {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [get, list, watch, create, update, patch, delete]}
