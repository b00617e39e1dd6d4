apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pods-clusterd-role
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [events], verbs: [list]}
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
- {apiGroups: [""], resources: [nodes/status], verbs: [get, patch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, update, patch]}
- {apiGroups: [""], resources: [services], verbs: [get]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch, update, delete]}
- {apiGroups: [mindxdl.gitee.com], resources: [ascendjobs], verbs: [get, list, watch, update]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch, update, patch]}
