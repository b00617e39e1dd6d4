# How clusterrole.yaml differs in other versions. A rule replaces the one for its resource; no verbs removes it.
- mindCluster: {before: 7.2.RC1}
  rules:
  - {apiGroups: [""], resources: [bindings], verbs: []}
- volcano: {before: 1.9.0}
  rules:
  - {apiGroups: [""], resources: [bindings], verbs: []}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: []}
- volcano: {from: 1.12.0}
  rules:
  - {apiGroups: [""], resources: [bindings], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [update]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [get, list, watch, create]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, create, update, patch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status], verbs: [update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [get, list, watch, create]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch, update, patch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups/status], verbs: [list, watch, update, patch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [update, patch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  - {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [get, list, watch]}
  - {apiGroups: [topology.volcano.sh], resources: [hypernodes/status], verbs: [get, list, watch]}
- volcano: {from: 1.15.0}
  rules:
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/binding], verbs: [update, patch]}
