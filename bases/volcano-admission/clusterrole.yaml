apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: volcano-admission
rules:
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames:
  - volcano-admission-service-jobs-mutate
  - volcano-admission-service-podgroups-mutate
  - volcano-admission-service-queues-mutate
  verbs: [get, update]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames:
  - volcano-admission-service-hypernodes-validate
  - volcano-admission-service-jobs-validate
  - volcano-admission-service-podgroups-validate
  - volcano-admission-service-queues-validate
  verbs: [get, update]
- {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list]}
