apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "4ada056a6f6184da6b6d8bd5fa116943f1e5c7ce1beb991177d5d02f4c384006"
  labels:
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/part-of: ascend-npu
  name: cluster-system
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "7e8dd0ab3bc28209c54a0f8a8140be6afaaec4d3c9ed16ce6e366ccbac2b2abd"
  labels:
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/part-of: ascend-npu
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: mindx-dl
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "1648e4be2caffa7ef22d0e29fb7a8a052f43c57e99ca124cbdc2a41c3c890ecd"
  labels:
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/part-of: ascend-npu
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: npu-exporter
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: c701575f09898da30e6abecc81717736322854c6efee685c4f385c96410ddbca
  labels:
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/part-of: ascend-npu
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: npu-system
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: becbc6eff790768b6c722e1f856d381cc44b507612156477563a6b37c3de28ba
  labels:
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/part-of: ascend-npu
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: volcano-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "9ac15f00ed3170651895786b1afcbd248489a9e0543080978ca5b7c493614cbc"
  labels:
    app.kubernetes.io/component: devicePlugin
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-device-plugin
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: devicePlugin
  name: ascend-device-plugin-sa
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "18c09074befd5dcf9939918512089b0c5e8c4d71be646c7812d9a52ce96ca388"
  labels:
    app.kubernetes.io/component: trainer
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-operator-manager
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: trainer
  name: ascend-operator-manager
  namespace: mindx-dl
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "5011db0a8329b5538433d6b1b6f40731ac888ce3c95da18343b4f8de3aaf329d"
  labels:
    app.kubernetes.io/component: clusterd
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: clusterd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: clusterd
  name: clusterd
  namespace: mindx-dl
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "4f005191a0df48992c4dde0674aad116d608b24266a0fa1b156601ab584ed03b"
  labels:
    app.kubernetes.io/component: nodeD
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: noded
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: nodeD
  name: noded
  namespace: mindx-dl
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "70daee60101a5c041c2ec0e61c656fe02996547fb7cb8d1c4c5e967a2e9e96c9"
  labels:
    app.kubernetes.io/component: exporter
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-exporter
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: exporter
  name: npu-exporter
  namespace: npu-exporter
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: b614916bb2756f46133a00abe1fab44f232580a15be8313d1f17bf1320697106
  labels:
    app.kubernetes.io/component: ociRuntime
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-runtime-containerd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: ociRuntime
  name: ascend-runtime-containerd
  namespace: npu-system
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "7db2e1f45c5b6fcdce302d1876bd9881ce89af9fd07406d0a922b497707e5cac"
  labels:
    app.kubernetes.io/component: mindioacp
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: mindio-acp
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: mindioacp
  name: mindio-acp
  namespace: npu-system
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "9d4dc938c8060f979236f1113bf50fab154da173a9e5a1d8c20d6195867e48bf"
  labels:
    app.kubernetes.io/component: mindiotft
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: mindio-tft
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: mindiotft
  name: mindio-tft
  namespace: npu-system
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: d6f5bbb946db9efc80e28740798094f0fc88a48484a9f7f0df49d990b3957cd2
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent
  namespace: npu-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "59540fa09ba8d22e607f3130387a8bede66db221b239675dbba338ceeaf86e3e"
  labels:
    app.kubernetes.io/component: driver
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-driver
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: driver
  name: npu-driver
  namespace: npu-system
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: f6e495d5666832fedeff4dc22c6e6aa4f10371bc8f2f21074ec11e16ff611245
  labels:
    app.kubernetes.io/component: vccontroller
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-controllers
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vccontroller
  name: volcano-controllers
  namespace: volcano-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "3a2d80474e7be947917c3b485c500aceb9844e8f736e7b22bda0cae2e189a97d"
  labels:
    app.kubernetes.io/component: vcscheduler
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-scheduler
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vcscheduler
  name: volcano-scheduler
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "62411c4250945d470a0be05478fff97284869b8aceed9883c8017e79fd46ba44"
  labels:
    app.kubernetes.io/component: trainer
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-operator-manager
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: trainer
  name: ascend-operator-manager-role
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
  - watch
  - create
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
  - list
  - watch
  - create
  - delete
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - mindxdl.gitee.com
  resources:
  - ascendjobs
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - mindxdl.gitee.com
  resources:
  - ascendjobs/finalizers
  verbs:
  - update
- apiGroups:
  - mindxdl.gitee.com
  resources:
  - ascendjobs/status
  verbs:
  - get
  - update
  - patch
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "47b09fc7291fa07a969cd774f6e9f06b78411d3412ede98498b801d6b2396094"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
  - watch
  - patch
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: c2974d7296a6908c1e481b2596ea0a9725b8f925047d389a1875daba4cac4a42
  labels:
    app.kubernetes.io/component: clusterd
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: clusterd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: clusterd
  name: pods-clusterd-role
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
  - update
  - delete
- apiGroups:
  - mindxdl.gitee.com
  resources:
  - ascendjobs
  verbs:
  - get
  - list
  - watch
  - update
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  verbs:
  - get
  - list
  - watch
  - update
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "679a6edb2848b0955c8ab4eb34a36e4e2919b4408df012d6c362b2f10a4fb091"
  labels:
    app.kubernetes.io/component: devicePlugin
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-device-plugin
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: devicePlugin
  name: pods-node-ascend-device-plugin-role
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - update
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - nodes/proxy
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - get
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - update
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: a1eb4ca865da5d2723938354f2071ee152ac0ed671d951c6ab80a50435b67664
  labels:
    app.kubernetes.io/component: nodeD
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: noded
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: nodeD
  name: pods-noded-role
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "26d7e7a94d2a8f4f896951e6ed02762de005abf9b1e8129fc131483b999c1e4a"
  labels:
    app.kubernetes.io/component: vccontroller
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-controllers
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vccontroller
  name: volcano-controllers
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
  - watch
  - create
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - get
  - list
  - watch
  - create
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods/finalizers
  verbs:
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
  - list
  - watch
  - create
  - delete
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - statefulsets
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs/finalizers
  verbs:
  - update
  - patch
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs/status
  verbs:
  - update
  - patch
- apiGroups:
  - bus.volcano.sh
  resources:
  - commands
  verbs:
  - get
  - list
  - watch
  - delete
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - watch
  - create
  - update
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobflows
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobflows/status
  verbs:
  - update
  - patch
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobs/finalizers
  verbs:
  - update
  - patch
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobtemplates
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobtemplates/finalizers
  verbs:
  - update
  - patch
- apiGroups:
  - flow.volcano.sh
  resources:
  - jobtemplates/status
  verbs:
  - update
  - patch
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - get
  - create
  - delete
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - get
  - list
  - watch
  - create
  - delete
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues/status
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "147281237938fcbd36668d9de174f6ebbcda4d5d7e98f37eb5bbade25173a67c"
  labels:
    app.kubernetes.io/component: vcscheduler
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-scheduler
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vcscheduler
  name: volcano-scheduler
rules:
- apiGroups:
  - ""
  resources:
  - bindings
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
  - watch
  - create
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - list
  - watch
  - update
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - list
  - watch
  - update
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods/binding
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - replicationcontrollers
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - resourcequotas
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
  - update
  - delete
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs/status
  verbs:
  - update
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - watch
  - create
  - update
- apiGroups:
  - nodeinfo.volcano.sh
  resources:
  - numatopologies
  verbs:
  - get
  - list
  - watch
  - delete
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  verbs:
  - list
  - watch
  - update
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues
  verbs:
  - get
  - list
  - watch
  - create
  - delete
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues/status
  verbs:
  - update
- apiGroups:
  - storage.k8s.io
  resources:
  - csidrivers
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - csinodes
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - csistoragecapacities
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "3508a1357f652ac1810f5f96b36e86cae3974fe3674411b94fbbab695a266302"
  labels:
    app.kubernetes.io/component: trainer
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-operator-manager
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: trainer
  name: ascend-operator-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ascend-operator-manager-role
subjects:
- kind: ServiceAccount
  name: ascend-operator-manager
  namespace: mindx-dl
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: ef057aa497f7223357f29eed88b4d2a5635976e6c02a7ba95ddbf87a24ec8b4f
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: npu-agent
subjects:
- kind: ServiceAccount
  name: npu-agent
  namespace: npu-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "2c59f6b7db2e19ee16523350e234a96d27a279aa3321cb53f44ed22b1e6b030f"
  labels:
    app.kubernetes.io/component: clusterd
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: clusterd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: clusterd
  name: pods-clusterd-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pods-clusterd-role
subjects:
- kind: ServiceAccount
  name: clusterd
  namespace: mindx-dl
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "96f7e43f230239ae425e29c331117eafd35a45cc80406d27aed0272af89081b0"
  labels:
    app.kubernetes.io/component: devicePlugin
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-device-plugin
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: devicePlugin
  name: pods-node-ascend-device-plugin-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pods-node-ascend-device-plugin-role
subjects:
- kind: ServiceAccount
  name: ascend-device-plugin-sa
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "7fa2df7f3ff162b264d49c6fb01d888c49638d41363be534fb62b1a52baed0a0"
  labels:
    app.kubernetes.io/component: nodeD
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: noded
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: nodeD
  name: pods-noded-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pods-noded-role
subjects:
- kind: ServiceAccount
  name: noded
  namespace: mindx-dl
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: c0e52f6ab18f1fde9c7167ac47a16b5d0aa1255d5377c11a2400fd375ae4f323
  labels:
    app.kubernetes.io/component: vccontroller
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-controllers
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vccontroller
  name: volcano-controllers-role
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: volcano-controllers
subjects:
- kind: ServiceAccount
  name: volcano-controllers
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: f049cc505305e037b881def7ee25fc65bc0abe9ab691614114bcea454205497d
  labels:
    app.kubernetes.io/component: vcscheduler
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-scheduler
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vcscheduler
  name: volcano-scheduler-role
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: volcano-scheduler
subjects:
- kind: ServiceAccount
  name: volcano-scheduler
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "04dc745a2e8d3826cd42b640d48162ea9efe93284d8714110782d37de796b138"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent-events
  namespace: default
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "46384cc9a9edf083432b5c27ee20eea2aa972f837a46d8c62c82d76d46a48e1b"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent-faults
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "701a1c0b30d290517b2ec42bf188b850c65a40c469061a9491d49728c3374dcb"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent-endpoint
  namespace: npu-system
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "36fa5f4acec5443763ae9f1bed7d9b27f18bef0e58fa75879cc1ef674c4d1c39"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent-events
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: npu-agent-events
subjects:
- kind: ServiceAccount
  name: npu-agent
  namespace: npu-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "9337bba76e84b2de92e56488e8a611e7e9eda7071aa529f7ceb5f1ef6177ccd4"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent-faults
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: npu-agent-faults
subjects:
- kind: ServiceAccount
  name: npu-agent
  namespace: npu-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: fa5ac11422ad2ea51c0a204c36a4208fa59387dc7b10cd56f3ddc110d52dd5b9
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent-endpoint
  namespace: npu-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: npu-agent-endpoint
subjects:
- kind: ServiceAccount
  name: npu-agent
  namespace: npu-system
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: d2b009aca6981cc73c0248e89437bec90e3c3c38c821544d3a9d6ece926e7c6a
  labels:
    app.kubernetes.io/component: ociRuntime
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-runtime-containerd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: ociRuntime
  name: ascend
handler: ascend
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "0eeb47431bf09f8c252c02bb29f5e34ff8828d6a4ffa447f91056439bbc6c06b"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent
  namespace: npu-system
data:
  config.yaml: |
    apiVersion: npu.openfuyao.com/v1
    gate: startup
    gateTaint: npu.openfuyao.com/not-ready
    kind: NPUAgentConfig
    namespace: npu-system
    nodeLabels: true
    pools:
    - driverPath: /usr/local/Ascend/driver
      driverVersion: "25.5.0"
      hash: "21ab90e6e18da784"
      kubeletRoot: /var/lib/kubelet
      legacyLabels: true
      managed:
      - driver
      - ociRuntime
      - mindiotft
      - mindioacp
      - devicePlugin
      - nodeD
      - exporter
      name: default
  settings.yaml: |
    pools:
      default:
        linkRule: allJobs
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "12d717c50a0fb796db299f4512daa3cce52779d98aefca80d103ae2ffa8b7092"
  labels:
    app.kubernetes.io/component: vcscheduler
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-scheduler
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vcscheduler
  name: volcano-scheduler-configmap
  namespace: volcano-system
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins:
      - name: priority
        enableNodeOrder: false
      - name: gang
        enableNodeOrder: false
      - name: conformance
        enableNodeOrder: false
      - name: volcano-npu_v7.3.0_linux-aarch64
      - name: volcano-npu_v7.3.0_linux-x86_64
    - plugins:
      - name: drf
        enableNodeOrder: false
      - name: predicates
        enableNodeOrder: false
        arguments:
          predicate.GPUSharingEnable: false
          predicate.GPUNumberEnable: false
      - name: proportion
        enableNodeOrder: false
      - name: nodeorder
      - name: binpack
        enableNodeOrder: false
    configurations:
    - name: init-params
      arguments:
        grace-over-time: "900"
        presetVirtualDevice: "true"
        useClusterInfoManager: "true"
        nslb-version: "1.0"
        shared-tor-num: "2"
        super-pod-size: "48"
        reserve-nodes: "2"
        self-maintain-available-card: "true"
        forceEnqueue: "true"
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: a6ef9a420cab964a5afe3977a833981b5dd8328933e839714da4d08573d373ef
  labels:
    app.kubernetes.io/component: clusterd
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: clusterd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: clusterd
  name: clusterd-grpc-svc
  namespace: mindx-dl
spec:
  ports:
  - name: grpc
    port: 8899
    protocol: TCP
    targetPort: 8899
  selector:
    app: clusterd
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: eaad8be04148b4571d7957de171763c26c2f4a970e89366c529ab417ce786b06
  labels:
    app.kubernetes.io/component: exporter
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-exporter
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: exporter
  name: npu-exporter-service
  namespace: npu-exporter
spec:
  ports:
  - name: http
    port: 8082
    protocol: TCP
    targetPort: http
  selector:
    npu.openfuyao.com/component: exporter
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: e9ca82b3eef07629f0f503a96700fcd14c7785c5eed0393963f02062a9288eb3
    prometheus.io/path: /metrics
    prometheus.io/port: "8080"
    prometheus.io/scrape: "true"
  labels:
    app.kubernetes.io/component: vcscheduler
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-scheduler
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vcscheduler
  name: volcano-scheduler-service
  namespace: volcano-system
spec:
  ports:
  - name: metrics
    port: 8080
    protocol: TCP
    targetPort: metrics
  selector:
    app: volcano-scheduler
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "41b75733be79a91fff0b0168ac1d09ce38063f7f1da7283def00760b57f72311"
  labels:
    app.kubernetes.io/component: exporter
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-exporter
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: exporter
  name: exporter-network-policy
  namespace: npu-exporter
spec:
  ingress:
  - ports:
    - port: http
      protocol: TCP
  podSelector:
    matchLabels:
      npu.openfuyao.com/component: exporter
  policyTypes:
  - Ingress
  - Egress
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "43d390bbb6894fb44c1cc2211e13897486868256bb9548f9729e5ea7f2fe5ab8"
  labels:
    app.kubernetes.io/component: devicePlugin
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-device-plugin
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: devicePlugin
    npu.openfuyao.com/pool: default
  name: ascend-device-plugin
  namespace: kube-system
spec:
  selector:
    matchLabels:
      name: ascend-device-plugin-ds
  template:
    metadata:
      labels:
        app.kubernetes.io/component: devicePlugin
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: ascend-device-plugin
        app.kubernetes.io/part-of: ascend-npu
        name: ascend-device-plugin-ds
        npu.openfuyao.com/component: devicePlugin
        npu.openfuyao.com/pool: default
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: npu.openfuyao.com/maintenance
                operator: DoesNotExist
              - key: servertype
                operator: NotIn
                values:
                - soc
      containers:
      - args:
        - -logFile=/var/log/mindx-dl/devicePlugin/devicePlugin.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -volcanoType=true
        - -presetVirtualDevice=true
        command:
        - /usr/local/bin/device-plugin
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: HOST_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.hostIP
        image: hub.oepkgs.net/openfuyao/ascendhub/ascend-k8sdeviceplugin:v7.3.0
        imagePullPolicy: IfNotPresent
        name: device-plugin-01
        resources:
          limits:
            cpu: "500m"
            memory: "500Mi"
          requests:
            cpu: "500m"
            memory: "500Mi"
        securityContext:
          privileged: true
          readOnlyRootFilesystem: false
        volumeMounts:
        - mountPath: /var/log/mindx-dl/devicePlugin
          name: log
        - mountPath: /var/lib/kubelet/device-plugins
          name: device-plugins
        - mountPath: /var/lib/kubelet/pod-resources
          name: pod-resources
        - mountPath: /usr/local/Ascend/driver
          name: driver
          readOnly: true
        - mountPath: /tmp
          name: tmp
        - mountPath: /var/log/lingqu
          name: lingqu-log
        - mountPath: /user/cluster-info/datatrace-config
          name: data-trace
        - mountPath: /user/restore/reset
          name: reset
        - mountPath: /run/vnpu_cfg_lock
          name: vnpu-lock
      initContainers:
      - args:
        - |
          trap 'exit 1' TERM
          until [ -e /host/dev/davinci_manager ] && set -- /host/dev/davinci[0-9]* && [ -e "$1" ]; do
            echo 'waiting for the NPU driver to create its devices'
            sleep 5
          done
        command:
        - /bin/sh
        - -c
        image: hub.oepkgs.net/openfuyao/busybox:1.36.1
        imagePullPolicy: IfNotPresent
        name: wait-for-driver
        resources:
          limits:
            cpu: "50m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "64Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /host/dev
          name: dev
          readOnly: true
      nodeSelector:
        npu.openfuyao.com/pool: default
      priorityClassName: system-node-critical
      runtimeClassName: ascend
      securityContext:
        runAsGroup: 0
        runAsUser: 0
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: ascend-device-plugin-sa
      tolerations:
      - effect: NoSchedule
        key: huawei.com/Ascend310
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/Ascend310P
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/Ascend910
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/npu
        operator: Exists
      - key: CriticalAddonsOnly
        operator: Exists
      - effect: NoSchedule
        key: device-plugin
        operator: Equal
        value: v2
      - effect: NoSchedule
        key: npu.openfuyao.com/not-ready
        operator: Exists
      volumes:
      - hostPath:
          path: /var/log/mindx-dl/devicePlugin
          type: DirectoryOrCreate
        name: log
      - hostPath:
          path: /var/lib/kubelet/device-plugins
          type: Directory
        name: device-plugins
      - hostPath:
          path: /var/lib/kubelet/pod-resources
          type: Directory
        name: pod-resources
      - hostPath:
          path: /usr/local/Ascend/driver
          type: Directory
        name: driver
      - hostPath:
          path: /tmp
          type: Directory
        name: tmp
      - hostPath:
          path: /var/log/lingqu
          type: DirectoryOrCreate
        name: lingqu-log
      - hostPath:
          path: /user/cluster-info/datatrace-config
          type: DirectoryOrCreate
        name: data-trace
      - hostPath:
          path: /user/restore/reset
          type: DirectoryOrCreate
        name: reset
      - hostPath:
          path: /run/vnpu_cfg_lock
          type: DirectoryOrCreate
        name: vnpu-lock
      - hostPath:
          path: /dev
          type: Directory
        name: dev
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "4857e1f070c38f00484080764852abc5583843c11cde31038e4cd5df8921644f"
  labels:
    app.kubernetes.io/component: nodeD
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: noded
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: nodeD
    npu.openfuyao.com/pool: default
  name: noded
  namespace: mindx-dl
spec:
  selector:
    matchLabels:
      app: noded
  template:
    metadata:
      labels:
        app: noded
        app.kubernetes.io/component: nodeD
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: noded
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: nodeD
        npu.openfuyao.com/pool: default
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: npu.openfuyao.com/maintenance
                operator: DoesNotExist
      containers:
      - args:
        - -logFile=/var/log/mindx-dl/noded/noded.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -reportInterval=5
        - -monitorPeriod=60
        command:
        - /usr/local/bin/noded
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: XDL_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.hostIP
        image: hub.oepkgs.net/openfuyao/ascendhub/noded:v7.3.0
        imagePullPolicy: IfNotPresent
        name: noded
        resources:
          limits:
            cpu: "500m"
            memory: "300Mi"
          requests:
            cpu: "500m"
            memory: "300Mi"
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /var/log/mindx-dl/noded
          name: log
        - mountPath: /usr/local/Ascend/driver
          name: driver
          readOnly: true
        - mountPath: /dev
          name: dev
        - mountPath: /user/mind-cluster/pingmesh
          name: pingmesh
        - mountPath: /user/cluster-info/profiling
          name: profiling
      initContainers:
      - args:
        - |
          trap 'exit 1' TERM
          until [ -e /host/dev/davinci_manager ] && set -- /host/dev/davinci[0-9]* && [ -e "$1" ]; do
            echo 'waiting for the NPU driver to create its devices'
            sleep 5
          done
        command:
        - /bin/sh
        - -c
        image: hub.oepkgs.net/openfuyao/ascendhub/noded:v7.3.0
        imagePullPolicy: IfNotPresent
        name: wait-for-driver
        resources:
          limits:
            cpu: "50m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "64Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /host/dev
          name: dev
          readOnly: true
      nodeSelector:
        npu.openfuyao.com/pool: default
      securityContext:
        runAsGroup: 0
        runAsUser: 0
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: noded
      tolerations:
      - effect: NoSchedule
        key: huawei.com/Ascend310
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/Ascend310P
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/Ascend910
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/npu
        operator: Exists
      - effect: NoSchedule
        key: npu.openfuyao.com/not-ready
        operator: Exists
      volumes:
      - hostPath:
          path: /var/log/mindx-dl/noded
          type: DirectoryOrCreate
        name: log
      - hostPath:
          path: /usr/local/Ascend/driver
          type: Directory
        name: driver
      - hostPath:
          path: /dev
          type: Directory
        name: dev
      - hostPath:
          path: /user/mind-cluster/pingmesh
          type: DirectoryOrCreate
        name: pingmesh
      - hostPath:
          path: /user/cluster-info/profiling
          type: DirectoryOrCreate
        name: profiling
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "2618907c6a19ce736761dea2ebc0119cf1261d3274dc21c6a0451a01a4e9200d"
  labels:
    app.kubernetes.io/component: exporter
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-exporter
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: exporter
    npu.openfuyao.com/pool: default
  name: npu-exporter
  namespace: npu-exporter
spec:
  selector:
    matchLabels:
      app: npu-exporter
  template:
    metadata:
      labels:
        app: npu-exporter
        app.kubernetes.io/component: exporter
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: npu-exporter
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: exporter
        npu.openfuyao.com/pool: default
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: npu.openfuyao.com/maintenance
                operator: DoesNotExist
      automountServiceAccountToken: false
      containers:
      - args:
        - -logFile=/var/log/mindx-dl/npu-exporter/npu-exporter.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -ip=0.0.0.0
        - -port=8082
        - -updateTime=5
        - -containerMode=containerd
        - -containerd=/run/containerd/containerd.sock
        - -endpoint=/run/containerd/containerd.sock
        command:
        - /usr/local/bin/npu-exporter
        image: hub.oepkgs.net/openfuyao/ascendhub/npu-exporter:v7.3.0
        imagePullPolicy: IfNotPresent
        name: npu-exporter
        ports:
        - containerPort: 8082
          name: http
          protocol: TCP
        readinessProbe:
          periodSeconds: 10
          tcpSocket:
            port: http
        resources:
          limits:
            cpu: "1"
            memory: "1000Mi"
          requests:
            cpu: "1"
            memory: "1000Mi"
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /var/log/mindx-dl/npu-exporter
          name: log
        - mountPath: /usr/local/Ascend/driver
          name: driver
          readOnly: true
        - mountPath: /usr/local/dcmi
          name: dcmi
          readOnly: true
        - mountPath: /tmp
          name: tmp
        - mountPath: /run/containerd
          name: engine
          readOnly: true
      initContainers:
      - args:
        - |
          trap 'exit 1' TERM
          until [ -e /host/dev/davinci_manager ] && set -- /host/dev/davinci[0-9]* && [ -e "$1" ]; do
            echo 'waiting for the NPU driver to create its devices'
            sleep 5
          done
        command:
        - /bin/sh
        - -c
        image: hub.oepkgs.net/openfuyao/ascendhub/npu-exporter:v7.3.0
        imagePullPolicy: IfNotPresent
        name: wait-for-driver
        resources:
          limits:
            cpu: "50m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "64Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /host/dev
          name: dev
          readOnly: true
      nodeSelector:
        npu.openfuyao.com/pool: default
      securityContext:
        runAsGroup: 0
        runAsUser: 0
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: npu-exporter
      tolerations:
      - effect: NoSchedule
        key: huawei.com/Ascend310
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/Ascend310P
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/Ascend910
        operator: Exists
      - effect: NoSchedule
        key: huawei.com/npu
        operator: Exists
      - effect: NoSchedule
        key: npu.openfuyao.com/not-ready
        operator: Exists
      volumes:
      - hostPath:
          path: /var/log/mindx-dl/npu-exporter
          type: DirectoryOrCreate
        name: log
      - hostPath:
          path: /usr/local/Ascend/driver
          type: Directory
        name: driver
      - hostPath:
          path: /usr/local/dcmi
          type: Directory
        name: dcmi
      - hostPath:
          path: /tmp
          type: Directory
        name: tmp
      - hostPath:
          path: /dev
          type: Directory
        name: dev
      - hostPath:
          path: /run/containerd
          type: DirectoryOrCreate
        name: engine
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: e310522a3dba91b989949edde4dacd8fd4a3521be2999f7210381382933fa491
  labels:
    app.kubernetes.io/component: ociRuntime
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-runtime-containerd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: ociRuntime
    npu.openfuyao.com/pool: default
  name: ascend-runtime-containerd
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: ascend-runtime-containerd
  template:
    metadata:
      labels:
        app: ascend-runtime-containerd
        app.kubernetes.io/component: ociRuntime
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: ascend-runtime-containerd
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: ociRuntime
        npu.openfuyao.com/pool: default
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - --host-root=/host
        - --status-file=/setup/status
        - --payload=/setup/payload
        - --endpoint-file=/annotations/endpoint
        - --handler=ascend
        - --default=false
        - --restart=idle
        - --interval=300s
        command:
        - /setup/npu-setup
        - runtime
        image: cr.openfuyao.cn/openfuyao/npu-container-toolkit:latest
        imagePullPolicy: IfNotPresent
        name: ascend-runtime
        readinessProbe:
          exec:
            command:
            - /setup/npu-setup
            - ready
            - --status-file=/setup/status
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          privileged: true
        volumeMounts:
        - mountPath: /setup
          name: setup
        - mountPath: /host
          mountPropagation: HostToContainer
          name: host
        - mountPath: /annotations
          name: annotations
          readOnly: true
      hostPID: true
      initContainers:
      - args:
        - --to=/setup/npu-setup
        command:
        - /npu-setup
        - copy
        image: registry.example.com/npu-agent:v1
        imagePullPolicy: IfNotPresent
        name: npu-setup
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /setup
          name: setup
      - args:
        - --to=/setup/payload
        command:
        - /setup/npu-setup
        - stage
        - runtime
        image: cr.openfuyao.cn/openfuyao/ascend-docker-runtime:v7.3.0
        imagePullPolicy: IfNotPresent
        name: payload
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - DAC_OVERRIDE
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /setup
          name: setup
      - args:
        - --host-root=/host
        - --payload=/setup/payload
        command:
        - /setup/npu-setup
        - preflight
        image: cr.openfuyao.cn/openfuyao/npu-container-toolkit:latest
        imagePullPolicy: IfNotPresent
        name: config
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /setup
          name: setup
        - mountPath: /host
          mountPropagation: HostToContainer
          name: host
          readOnly: true
      nodeSelector:
        npu.openfuyao.com/pool: default
      priorityClassName: system-node-critical
      securityContext:
        runAsGroup: 0
        runAsUser: 0
      serviceAccountName: ascend-runtime-containerd
      tolerations:
      - effect: NoSchedule
        key: npu.openfuyao.com/not-ready
        operator: Exists
      volumes:
      - emptyDir: {}
        name: setup
      - hostPath:
          path: /
          type: Directory
        name: host
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['openfuyao.com/container.runtime.endpoint']
            path: endpoint
        name: annotations
  updateStrategy:
    rollingUpdate:
      maxUnavailable: "25%"
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "4bbfa2566c981f074a64b3a3b596c71551bc4a5bc666a9de21805adbc0c0692b"
  labels:
    app.kubernetes.io/component: mindioacp
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: mindio-acp
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: mindioacp
    npu.openfuyao.com/pool: default
  name: mindio-acp
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: mindio-acp
  template:
    metadata:
      labels:
        app: mindio-acp
        app.kubernetes.io/component: mindioacp
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: mindio-acp
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: mindioacp
        npu.openfuyao.com/pool: default
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - --host-root=/host
        - --status-file=/setup/status
        - --payload=/tmp/mindio
        command:
        - /setup/npu-setup
        - mindio
        - acp
        image: cr.openfuyao.cn/openfuyao/npu-node-provision:latest
        imagePullPolicy: IfNotPresent
        name: mindio-acp
        readinessProbe:
          exec:
            command:
            - /setup/npu-setup
            - ready
            - --status-file=/setup/status
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          seLinuxOptions:
            type: spc_t
        volumeMounts:
        - mountPath: /setup
          name: setup
        - mountPath: /host/opt
          name: host-opt
        - mountPath: /host/var/lib/npu-setup
          name: host-record
      initContainers:
      - args:
        - --to=/setup/npu-setup
        command:
        - /npu-setup
        - copy
        image: registry.example.com/npu-agent:v1
        imagePullPolicy: IfNotPresent
        name: npu-setup
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /setup
          name: setup
      nodeSelector:
        npu.openfuyao.com/pool: default
      securityContext:
        runAsGroup: 0
        runAsUser: 0
      serviceAccountName: mindio-acp
      tolerations:
      - effect: NoSchedule
        key: npu.openfuyao.com/not-ready
        operator: Exists
      volumes:
      - emptyDir: {}
        name: setup
      - hostPath:
          path: /opt
          type: DirectoryOrCreate
        name: host-opt
      - hostPath:
          path: /var/lib/npu-setup
          type: DirectoryOrCreate
        name: host-record
  updateStrategy:
    rollingUpdate:
      maxUnavailable: "25%"
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "9fe79ce7d54217fccdb7801e771986b7792a0e3f59ee4671545a2a5347ff83eb"
  labels:
    app.kubernetes.io/component: mindiotft
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: mindio-tft
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: mindiotft
    npu.openfuyao.com/pool: default
  name: mindio-tft
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: mindio-tft
  template:
    metadata:
      labels:
        app: mindio-tft
        app.kubernetes.io/component: mindiotft
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: mindio-tft
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: mindiotft
        npu.openfuyao.com/pool: default
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - --host-root=/host
        - --status-file=/setup/status
        - --payload=/tmp/mindio
        command:
        - /setup/npu-setup
        - mindio
        - tft
        image: cr.openfuyao.cn/openfuyao/npu-node-provision:latest
        imagePullPolicy: IfNotPresent
        name: mindio-tft
        readinessProbe:
          exec:
            command:
            - /setup/npu-setup
            - ready
            - --status-file=/setup/status
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          seLinuxOptions:
            type: spc_t
        volumeMounts:
        - mountPath: /setup
          name: setup
        - mountPath: /host/opt
          name: host-opt
        - mountPath: /host/var/lib/npu-setup
          name: host-record
      initContainers:
      - args:
        - --to=/setup/npu-setup
        command:
        - /npu-setup
        - copy
        image: registry.example.com/npu-agent:v1
        imagePullPolicy: IfNotPresent
        name: npu-setup
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /setup
          name: setup
      nodeSelector:
        npu.openfuyao.com/pool: default
      securityContext:
        runAsGroup: 0
        runAsUser: 0
      serviceAccountName: mindio-tft
      tolerations:
      - effect: NoSchedule
        key: npu.openfuyao.com/not-ready
        operator: Exists
      volumes:
      - emptyDir: {}
        name: setup
      - hostPath:
          path: /opt
          type: DirectoryOrCreate
        name: host-opt
      - hostPath:
          path: /var/lib/npu-setup
          type: DirectoryOrCreate
        name: host-record
  updateStrategy:
    rollingUpdate:
      maxUnavailable: "25%"
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "6f751b8f3fec45527d06bd6685ce7ba0a169d21c8e033494f569e273d8a16324"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: npu-agent
  template:
    metadata:
      labels:
        app: npu-agent
        app.kubernetes.io/component: agent
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: npu-agent
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: agent
    spec:
      containers:
      - args:
        - --node-name=$(NODE_NAME)
        - --config=/etc/npu-agent/config.yaml
        - --host-root=/host
        - --listen=:8080
        command:
        - /npu-agent
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        image: registry.example.com/npu-agent:v1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 30
          timeoutSeconds: 5
        name: npu-agent
        ports:
        - containerPort: 8080
          name: metrics
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          limits:
            memory: "96Mi"
          requests:
            cpu: "5m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/npu-agent
          name: config
          readOnly: true
        - mountPath: /host
          mountPropagation: HostToContainer
          name: host
          readOnly: true
        - mountPath: /host/run
          name: no-sockets
          readOnly: true
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: npu-agent
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: npu-agent
        name: config
      - hostPath:
          path: /
          type: Directory
        name: host
      - emptyDir: {}
        name: no-sockets
  updateStrategy:
    rollingUpdate:
      maxUnavailable: "25%"
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "723de5b14ef890e07b2025ba8c90f918da6c709a56f43e8f9daef78675a51ecc"
  labels:
    app.kubernetes.io/component: driver
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-driver
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: driver
    npu.openfuyao.com/pool: default
  name: npu-driver
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: npu-driver
  template:
    metadata:
      labels:
        app: npu-driver
        app.kubernetes.io/component: driver
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: npu-driver
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: driver
        npu.openfuyao.com/pool: default
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - --host-root=/host
        - --status-file=/setup/status
        - --payload=/setup/payload
        - --approval-file=/annotations/approved-driver-version
        - --source=auto
        - --driver-path=/usr/local/Ascend/driver
        - --log-level=info
        - --log-file=/var/log/mindx-dl/driver/driver.log
        - --log-max-backups=30
        - --log-max-age=7
        command:
        - /setup/npu-setup
        - driver
        env:
        - name: DRIVER_VERSION
          value: "25.5.0"
        - name: HOST_DRIVER_SOURCE_PATH
          value: /tmp/driver_pkg
        image: cr.openfuyao.cn/openfuyao/npu-driver-installer:latest
        imagePullPolicy: IfNotPresent
        name: npu-driver
        readinessProbe:
          exec:
            command:
            - /setup/npu-setup
            - ready
            - --status-file=/setup/status
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          privileged: true
        volumeMounts:
        - mountPath: /setup
          name: setup
        - mountPath: /host
          mountPropagation: HostToContainer
          name: host
        - mountPath: /annotations
          name: annotations
          readOnly: true
        - mountPath: /var/log/mindx-dl/driver
          name: log
      hostNetwork: true
      hostPID: true
      initContainers:
      - args:
        - --to=/setup/npu-setup
        command:
        - /npu-setup
        - copy
        image: registry.example.com/npu-agent:v1
        imagePullPolicy: IfNotPresent
        name: npu-setup
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /setup
          name: setup
      - args:
        - --to=/setup/payload
        command:
        - /setup/npu-setup
        - stage
        - driver
        image: cr.openfuyao.cn/openfuyao/npu-driver-installer:latest
        imagePullPolicy: IfNotPresent
        name: payload
        resources:
          requests:
            cpu: "10m"
            memory: "32Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - DAC_OVERRIDE
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /setup
          name: setup
      nodeSelector:
        npu.openfuyao.com/pool: default
      priorityClassName: system-node-critical
      securityContext:
        runAsGroup: 0
        runAsUser: 0
      serviceAccountName: npu-driver
      tolerations:
      - effect: NoSchedule
        key: npu.openfuyao.com/not-ready
        operator: Exists
      volumes:
      - emptyDir: {}
        name: setup
      - hostPath:
          path: /
          type: Directory
        name: host
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['npu.openfuyao.com/approved-driver-version']
            path: approved-driver-version
        name: annotations
      - hostPath:
          path: /var/log/mindx-dl/driver
          type: DirectoryOrCreate
        name: log
  updateStrategy:
    rollingUpdate:
      maxUnavailable: "25%"
    type: RollingUpdate
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: cf15624c0ce05575ea9305beb7791afae89e27d9958f98227e8fcd40bac8a046
  labels:
    app.kubernetes.io/component: trainer
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: ascend-operator-manager
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: trainer
  name: ascend-operator-manager
  namespace: mindx-dl
spec:
  replicas: 1
  selector:
    matchLabels:
      app: controller-manager
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: controller-manager
        app.kubernetes.io/component: trainer
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: ascend-operator-manager
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: trainer
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: Exists
            weight: 100
      containers:
      - args:
        - -logFile=/var/log/mindx-dl/ascend-operator/ascend-operator.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -isCompress=false
        - -enableGangScheduling=true
        - -kubeApiQps=800
        - -kubeApiBurst=800
        command:
        - /usr/local/bin/ascend-operator
        image: hub.oepkgs.net/openfuyao/ascendhub/ascend-operator:v7.3.0
        imagePullPolicy: IfNotPresent
        name: manager
        resources:
          limits:
            cpu: "2"
            memory: "3Gi"
          requests:
            cpu: "2"
            memory: "3Gi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /var/log/mindx-dl/ascend-operator
          name: log
        - mountPath: /user/mindx-dl/ranktable
          name: ranktable
      initContainers:
      - args:
        - /var/log/mindx-dl/ascend-operator
        - /user/mindx-dl/ranktable
        command:
        - chown
        - "9000:9000"
        image: hub.oepkgs.net/openfuyao/busybox:1.36.1
        imagePullPolicy: IfNotPresent
        name: init-log-setup
        resources:
          limits:
            cpu: "50m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "64Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - CHOWN
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: false
          runAsUser: 0
        volumeMounts:
        - mountPath: /var/log/mindx-dl/ascend-operator
          name: log
        - mountPath: /user/mindx-dl/ranktable
          name: ranktable
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsGroup: 9000
        runAsNonRoot: true
        runAsUser: 9000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: ascend-operator-manager
      terminationGracePeriodSeconds: 10
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        operator: Exists
      - effect: NoSchedule
        key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - hostPath:
          path: /var/log/mindx-dl/ascend-operator
          type: DirectoryOrCreate
        name: log
      - hostPath:
          path: /user/mindx-dl/ranktable
          type: DirectoryOrCreate
        name: ranktable
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "8122b1a598781d4c49ef9b81955771c4d4d50d6338a2823cb0ab79e352461c2d"
  labels:
    app.kubernetes.io/component: clusterd
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: clusterd
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: clusterd
  name: clusterd
  namespace: mindx-dl
spec:
  replicas: 1
  selector:
    matchLabels:
      app: clusterd
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: clusterd
        app.kubernetes.io/component: clusterd
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: clusterd
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: clusterd
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: Exists
            weight: 100
      containers:
      - args:
        - -logFile=/var/log/mindx-dl/clusterd/clusterd.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        command:
        - /usr/local/bin/clusterd
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        image: hub.oepkgs.net/openfuyao/ascendhub/clusterd:v7.3.0
        imagePullPolicy: IfNotPresent
        name: clusterd
        ports:
        - containerPort: 8899
          name: grpc
          protocol: TCP
        readinessProbe:
          periodSeconds: 10
          tcpSocket:
            port: grpc
        resources:
          limits:
            cpu: "1"
            memory: "1Gi"
          requests:
            cpu: "1"
            memory: "1Gi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /var/log/mindx-dl/clusterd
          name: log
        - mountPath: /user1/mindx-dl/clusterd
          name: customization
        - mountPath: /user/slownode-cluster
          name: slow-node
      initContainers:
      - args:
        - /var/log/mindx-dl/clusterd
        - /user/slownode-cluster
        command:
        - chown
        - "9000:9000"
        image: hub.oepkgs.net/openfuyao/ascendhub/clusterd:v7.3.0
        imagePullPolicy: IfNotPresent
        name: init-log-setup
        resources:
          limits:
            cpu: "50m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "64Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - CHOWN
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: false
          runAsUser: 0
        volumeMounts:
        - mountPath: /var/log/mindx-dl/clusterd
          name: log
        - mountPath: /user/slownode-cluster
          name: slow-node
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsGroup: 9000
        runAsNonRoot: true
        runAsUser: 9000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: clusterd
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        operator: Exists
      - effect: NoSchedule
        key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - hostPath:
          path: /var/log/mindx-dl/clusterd
          type: DirectoryOrCreate
        name: log
      - hostPath:
          path: /user1/mindx-dl/clusterd
          type: DirectoryOrCreate
        name: customization
      - hostPath:
          path: /user/slownode-cluster
          type: DirectoryOrCreate
        name: slow-node
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "680df1b3d49d55a89b16d871ef56eccf2e36fd1f72c01adc06928c1abab8c31e"
  labels:
    app.kubernetes.io/component: vccontroller
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-controllers
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vccontroller
  name: volcano-controllers
  namespace: volcano-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app: volcano-controller
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: volcano-controller
        app.kubernetes.io/component: vccontroller
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: volcano-controllers
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: vccontroller
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: Exists
            weight: 100
      containers:
      - args:
        - --kube-api-qps=800
        - --kube-api-burst=800
        - --worker-threads=6
        - --leader-elect=false
        - --enable-healthz=true
        - --logtostderr=true
        - -v=4
        command:
        - /vc-controller-manager
        image: hub.oepkgs.net/openfuyao/ascendhub/vc-controller-manager:v1.9.0-v7.3.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: 11251
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 3
        name: volcano-controllers
        ports:
        - containerPort: 11251
          name: health
          protocol: TCP
        resources:
          limits:
            cpu: "2"
            memory: "3Gi"
          requests:
            cpu: "2"
            memory: "3Gi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /var/log/mindx-dl/volcano-controller
          name: log
      initContainers:
      - args:
        - /var/log/mindx-dl/volcano-controller
        command:
        - chown
        - "9000:9000"
        image: hub.oepkgs.net/openfuyao/busybox:1.36.1
        imagePullPolicy: IfNotPresent
        name: init-log-setup
        resources:
          limits:
            cpu: "50m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "64Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - CHOWN
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: false
          runAsUser: 0
        volumeMounts:
        - mountPath: /var/log/mindx-dl/volcano-controller
          name: log
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        fsGroup: 9000
        runAsGroup: 9000
        runAsNonRoot: true
        runAsUser: 9000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: volcano-controllers
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        operator: Exists
      - effect: NoSchedule
        key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - hostPath:
          path: /var/log/mindx-dl/volcano-controller
          type: DirectoryOrCreate
        name: log
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "4b1480dddec52c8d514de8c343bca80e6908ff6b609bb16a452569fc508be59f"
  labels:
    app.kubernetes.io/component: vcscheduler
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: volcano-scheduler
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: vcscheduler
  name: volcano-scheduler
  namespace: volcano-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app: volcano-scheduler
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      annotations:
        npu.openfuyao.com/config-hash: "0cd4804e57a5577e8fd98b47126a985b612fe4b2e8977ffcf87db7d4837fe42f"
      labels:
        app: volcano-scheduler
        app.kubernetes.io/component: vcscheduler
        app.kubernetes.io/managed-by: npu-render
        app.kubernetes.io/name: volcano-scheduler
        app.kubernetes.io/part-of: ascend-npu
        npu.openfuyao.com/component: vcscheduler
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: Exists
            weight: 100
      containers:
      - args:
        - --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf
        - --plugins-dir=/plugins
        - --percentage-nodes-to-find=100
        - --enable-metrics=true
        - --leader-elect=false
        - --enable-healthz=true
        - --logtostderr=true
        - -v=2
        command:
        - /vc-scheduler
        image: hub.oepkgs.net/openfuyao/ascendhub/vc-scheduler:v1.9.0-v7.3.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: 11251
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 3
        name: volcano-scheduler
        ports:
        - containerPort: 8080
          name: metrics
          protocol: TCP
        - containerPort: 11251
          name: health
          protocol: TCP
        resources:
          limits:
            cpu: "5500m"
            memory: "8Gi"
          requests:
            cpu: "5500m"
            memory: "4Gi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /var/log/mindx-dl/volcano-scheduler
          name: log
        - mountPath: /volcano.scheduler
          name: scheduler-config
          readOnly: true
        - mountPath: /tmp
          name: tmp
      initContainers:
      - args:
        - /var/log/mindx-dl/volcano-scheduler
        command:
        - chown
        - "9000:9000"
        image: hub.oepkgs.net/openfuyao/busybox:1.36.1
        imagePullPolicy: IfNotPresent
        name: init-log-setup
        resources:
          limits:
            cpu: "50m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "64Mi"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - CHOWN
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: false
          runAsUser: 0
        volumeMounts:
        - mountPath: /var/log/mindx-dl/volcano-scheduler
          name: log
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        fsGroup: 9000
        runAsGroup: 9000
        runAsNonRoot: true
        runAsUser: 9000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: volcano-scheduler
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        operator: Exists
      - effect: NoSchedule
        key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - hostPath:
          path: /var/log/mindx-dl/volcano-scheduler
          type: DirectoryOrCreate
        name: log
      - configMap:
          name: volcano-scheduler-configmap
        name: scheduler-config
      - emptyDir: {}
        name: tmp
