apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: npu-device-plugin
  namespace: xpu
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get]}
