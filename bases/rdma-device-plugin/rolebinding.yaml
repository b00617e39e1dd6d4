apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rdma-shared-dp-cm-rb
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rdma-shared-dp-cm-role
subjects:
- kind: ServiceAccount
  name: rdma-shared-dp-sa
  namespace: kube-system
