apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resilience-controller-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pods-resilience-controller-role
subjects:
- kind: ServiceAccount
  name: resilience-controller
  namespace: mindx-dl
