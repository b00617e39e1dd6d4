# How clusterrole.yaml differs in other versions. A rule replaces the one for its resource; no verbs removes it.
- mindCluster: {before: 7.2.RC1}
  rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, delete]}
- mindCluster: {before: 7.3.0}
  rules:
  - {apiGroups: [apps], resources: [statefulsets], verbs: []}
- mindCluster: {from: 26.0.0}
  rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, update, patch, delete]}
