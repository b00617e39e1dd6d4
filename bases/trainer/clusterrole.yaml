apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ascend-operator-manager-role
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [""], resources: [events], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, delete]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [replicasets], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch]}
- {apiGroups: [mindxdl.gitee.com], resources: [ascendjobs], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [mindxdl.gitee.com], resources: [ascendjobs/finalizers], verbs: [update]}
- {apiGroups: [mindxdl.gitee.com], resources: [ascendjobs/status], verbs: [get, update, patch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch]}
