# How clusterrole.yaml differs in other versions. A rule replaces the one for its resource; no verbs removes it.
- mindCluster: {before: 7.0.RC1}
  rules:
  - {apiGroups: [""], resources: [nodes], verbs: []}
- mindCluster: {before: 7.1.RC1}
  rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update]}
- mindCluster: {from: 26.0.0}
  rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
- mindCluster: {from: 26.1.0}
  rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
