apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: npu-agent-endpoint
  namespace: npu-system
rules:
# The agent annotates its node's runtime pod with the CRI endpoint.
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
