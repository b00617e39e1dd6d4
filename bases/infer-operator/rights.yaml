# How clusterrole.yaml differs in other releases. A rule replaces the one for its resource; no verbs removes it.
- mindCluster: {from: 26.1.0}
  rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods/status], verbs: [get, update, patch]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [external.metrics.k8s.io], resources: ["*"], verbs: [get, list, watch]}
