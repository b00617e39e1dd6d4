# How clusterrole.yaml differs in other versions. A rule replaces the one for its resource; no verbs removes it.
- mindCluster: {before: 7.0.RC1}
  rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, delete]}
- mindCluster: {before: 7.1.RC1}
  rules:
  - {apiGroups: [""], resources: [events], verbs: []}
  - {apiGroups: [mindxdl.gitee.com], resources: [ascendjobs], verbs: []}
- mindCluster: {before: 7.2.RC1}
  rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
