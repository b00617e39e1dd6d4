# How clusterrole.yaml differs in other versions. A rule replaces the one for its resource; no verbs removes it.
- mindCluster: {before: 7.0.RC1}
  rules:
  - {apiGroups: [""], resources: [nodes/proxy], verbs: []}
