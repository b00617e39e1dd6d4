# A stand-in for MindCluster up to 26.0.0, installed by a chart: one device plugin
# for each chip family, all with the same selector. ClusterD's selector is made
# up, to differ from ours.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin-daemonset-910, namespace: kube-system}
spec:
  selector: {matchLabels: {name: ascend-device-plugin-ds}}
  template:
    metadata: {labels: {name: ascend-device-plugin-ds}}
    spec:
      nodeSelector: {accelerator: huawei-Ascend910}
      containers: [{name: device-plugin-01, image: ascend-k8sdeviceplugin:v7.3.0}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin3-daemonset-310p, namespace: kube-system}
spec:
  selector: {matchLabels: {name: ascend-device-plugin-ds}}
  template:
    metadata: {labels: {name: ascend-device-plugin-ds}}
    spec:
      nodeSelector: {accelerator: huawei-Ascend310P}
      containers: [{name: device-plugin-01, image: ascend-k8sdeviceplugin:v7.3.0}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: noded
  namespace: mindx-dl
  annotations: {meta.helm.sh/release-name: mindcluster, meta.helm.sh/release-namespace: mindx-dl}
spec:
  selector: {matchLabels: {app: noded}}
  template:
    metadata: {labels: {app: noded}}
    spec:
      nodeSelector: {workerselector: dls-worker-node}
      containers: [{name: noded, image: noded:v7.3.0}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: clusterd, namespace: mindx-dl}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [clusterd]}]}
  template:
    metadata: {labels: {app: clusterd}}
    spec:
      containers: [{name: clusterd, image: clusterd:v7.3.0}]
