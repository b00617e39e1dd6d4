apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pods-node-ascend-device-plugin-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pods-node-ascend-device-plugin-role
subjects:
- kind: ServiceAccount
  name: ascend-device-plugin-sa
  namespace: kube-system
