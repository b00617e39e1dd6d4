apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: volcano-scheduler
rules:
- {apiGroups: [""], resources: [bindings], verbs: [create]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [""], resources: [events], verbs: [list, watch, create, update, patch]}
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update, patch]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch, update]}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [list, watch, update]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [pods/binding], verbs: [create]}
- {apiGroups: [""], resources: [pods/status], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
- {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [deployments], verbs: [get]}
- {apiGroups: [apps], resources: [replicasets], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch, update, delete]}
- {apiGroups: [batch.volcano.sh], resources: [jobs/status], verbs: [update, patch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, watch, create, update]}
- {apiGroups: [nodeinfo.volcano.sh], resources: [numatopologies], verbs: [get, list, watch, delete]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch, update]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch, create, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [update]}
- {apiGroups: [storage.k8s.io], resources: [csidrivers], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [csinodes], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [csistoragecapacities], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
