apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pods-resilience-controller-role
rules:
# The vendor's role is not published. These rules are inferred from the program's
# job: it watches nodes and fault reports, and recreates Volcano jobs at a new size.
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch]}
