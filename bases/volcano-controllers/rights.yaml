# How clusterrole.yaml differs in other versions. A rule replaces the one for its resource; no verbs removes it.
- volcano: {before: 1.9.0}
  rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [get]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch, update, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: []}
  - {apiGroups: [flow.volcano.sh], resources: [jobflows], verbs: []}
  - {apiGroups: [flow.volcano.sh], resources: [jobflows/status], verbs: []}
  - {apiGroups: [flow.volcano.sh], resources: [jobs/finalizers], verbs: []}
  - {apiGroups: [flow.volcano.sh], resources: [jobtemplates], verbs: []}
  - {apiGroups: [flow.volcano.sh], resources: [jobtemplates/finalizers], verbs: []}
  - {apiGroups: [flow.volcano.sh], resources: [jobtemplates/status], verbs: []}
- volcano: {from: 1.12.0}
  rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [topology.volcano.sh], resources: [hypernodes/status], verbs: [get, list, watch, create, update, patch, delete]}
- volcano: {from: 1.15.0}
  rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [config.volcano.sh], resources: [colocationconfigurations], verbs: [get, list, watch]}
