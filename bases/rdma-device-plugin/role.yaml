# The plugin writes its node's faults to the ConfigMap dpuinfo-<node>, and reads nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rdma-shared-dp-cm-role
  namespace: kube-system
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [create, update]}
