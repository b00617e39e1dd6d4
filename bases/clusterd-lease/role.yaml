apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: clusterd-lease
  namespace: mindx-dl
rules:
# Up to 7.1 the vendor grants this in every namespace, which covers the kubelets'
# leases. Its only lease is in this one.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, delete]}
