apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: volcano-controllers
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [""], resources: [events], verbs: [list, watch, create, update, patch]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, create]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [pods/finalizers], verbs: [update, patch]}
- {apiGroups: [""], resources: [secrets], verbs: [get, create, update, delete]}
- {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, delete]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
- {apiGroups: [apps], resources: [replicasets], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [get]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [batch.volcano.sh], resources: [jobs/finalizers], verbs: [update, patch]}
- {apiGroups: [batch.volcano.sh], resources: [jobs/status], verbs: [update, patch]}
- {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [get, list, watch, delete]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, watch, create, update]}
- {apiGroups: [flow.volcano.sh], resources: [jobflows], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [flow.volcano.sh], resources: [jobflows/status], verbs: [update, patch]}
- {apiGroups: [flow.volcano.sh], resources: [jobs/finalizers], verbs: [update, patch]}
- {apiGroups: [flow.volcano.sh], resources: [jobtemplates], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [flow.volcano.sh], resources: [jobtemplates/finalizers], verbs: [update, patch]}
- {apiGroups: [flow.volcano.sh], resources: [jobtemplates/status], verbs: [update, patch]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, create, delete]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch, create, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [get, list, watch, create, update, delete]}
