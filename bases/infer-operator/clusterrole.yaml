apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: infer-operator-manager-role
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [events], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [mindcluster.huawei.com], resources: [inferservices], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [mindcluster.huawei.com], resources: [inferservices/finalizers], verbs: [update]}
- {apiGroups: [mindcluster.huawei.com], resources: [inferservices/status], verbs: [get, update, patch]}
- {apiGroups: [mindcluster.huawei.com], resources: [inferservicesets], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [mindcluster.huawei.com], resources: [inferservicesets/finalizers], verbs: [update]}
- {apiGroups: [mindcluster.huawei.com], resources: [inferservicesets/status], verbs: [get, update, patch]}
- {apiGroups: [mindcluster.huawei.com], resources: [instancesets], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [mindcluster.huawei.com], resources: [instancesets/finalizers], verbs: [update]}
- {apiGroups: [mindcluster.huawei.com], resources: [instancesets/status], verbs: [get, update, patch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch, create, update, patch, delete]}
