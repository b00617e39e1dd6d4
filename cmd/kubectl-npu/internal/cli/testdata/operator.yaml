# A stand-in for a cluster under openFuyao's operator. Names, namespaces, node
# selectors and ownership are the operator's. Its pod selectors and most container
# names are unconfirmed, so these are made up, and some differ from ours on purpose.
# Everything after the third object is owned by the policy.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: cluster}
spec: {driver: {version: 25.3.RC1}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: npu-operator
  namespace: default
  labels: {kustomize.toolkit.fluxcd.io/name: operator, kustomize.toolkit.fluxcd.io/namespace: default}
  annotations: {meta.helm.sh/release-name: npu, meta.helm.sh/release-namespace: default}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      containers: [{name: operator, image: example.com/npu-operator:1}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: npu-feature-discovery, namespace: default}
spec:
  selector: {matchLabels: {app: discovery}}
  template:
    metadata: {labels: {app: discovery}}
    spec:
      containers: [{name: discovery, image: example.com/npu-feature-discovery:1}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: jobs.batch.volcano.sh}
spec:
  group: batch.volcano.sh
  scope: Namespaced
  names: {kind: Job, plural: jobs}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties: {queue: {type: string}, fromANewerVolcano: {type: string}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: ascend}
handler: ascend
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: old-plugin, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pods-node-ascend-device-plugin-role}
rules: [{apiGroups: [""], resources: [endpoints], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pods-node-ascend-device-plugin-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pods-node-ascend-device-plugin-role}
subjects: [{kind: ServiceAccount, name: old-plugin, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: volcano-scheduler-role}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: another-name}
subjects: [{kind: ServiceAccount, name: default, namespace: volcano-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data: {volcano-scheduler.conf: "actions: enqueue", stale: key}
---
apiVersion: v1
kind: Service
metadata: {name: volcano-scheduler-service, namespace: volcano-system}
spec:
  selector: {app: volcano-scheduler}
  ports: [{name: old, port: 9999}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: npu-driver, namespace: default}
spec:
  selector: {matchLabels: {app: npu-driver}}
  template:
    metadata: {labels: {app: npu-driver}}
    spec:
      nodeSelector: {openfuyao.com/npu.present: ""}
      initContainers: [{name: old-install, image: example.com/npu-driver-installer:1}]
      containers: [{name: old-sleep, image: example.com/npu-driver-installer:1}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-runtime-containerd, namespace: default}
spec:
  selector: {matchLabels: {app: ascend-runtime-containerd}}
  template:
    metadata:
      labels: {app: ascend-runtime-containerd}
      annotations: {openfuyao.com/container.runtime.endpoint: ""}
    spec:
      nodeSelector: {openfuyao.com/npu.present: "", openfuyao.com/container.runtime: containerd}
      containers: [{name: old-toolkit, image: example.com/npu-container-toolkit:1}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin, namespace: kube-system}
spec:
  selector: {matchLabels: {app: old-plugin}}
  template:
    metadata: {labels: {app: old-plugin}}
    spec:
      serviceAccountName: old-plugin
      nodeSelector: {openfuyao.com/npu.present: ""}
      initContainers: [{name: old-logs, image: busybox}]
      containers:
      - name: device-plugin-01
        image: example.com/ascend-k8sdeviceplugin:v7.3.0
        env: [{name: OLD, value: "1"}]
        securityContext: {privileged: true}
        volumeMounts: [{name: old-driver, mountPath: /usr/local/Ascend/driver}]
      volumes: [{name: old-driver, hostPath: {path: /usr/local/Ascend/driver}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: mindio-tft, namespace: default}
spec:
  selector: {matchLabels: {app: mindio-tft}}
  template:
    metadata: {labels: {app: mindio-tft}}
    spec:
      containers: [{name: old-provision, image: example.com/npu-node-provision:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-scheduler, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec:
      containers: [{name: old-scheduler, image: example.com/vc-scheduler:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: resilience-controller, namespace: mindx-dl}
spec:
  selector: {matchLabels: {app: resilience}}
  template:
    metadata: {labels: {app: resilience}}
    spec:
      containers: [{name: main, image: example.com/resilience-controller:1}]
