apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: npu-dra-plugin
  namespace: npu-system
rules:
# For the chips' templates. Each pool has a ConfigMap of its own, so no name can be given here.
- {apiGroups: [""], resources: [configmaps], verbs: [get]}
