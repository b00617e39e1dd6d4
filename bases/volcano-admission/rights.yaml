# How clusterrole.yaml differs in other versions. A rule replaces the one for its resource; no verbs removes it.
- volcano: {from: 1.12.0}
  rules:
  - {apiGroups: [""], resources: [namespaces], verbs: []}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch]}
