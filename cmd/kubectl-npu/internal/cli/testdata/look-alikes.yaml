# What anyone can make in a namespace of their own.
apiVersion: v1
kind: ConfigMap
metadata:
  name: npu-agent
  namespace: NAMESPACE
  labels: {npu.openfuyao.com/component: agent}
  annotations: {npu.openfuyao.com/generated: "true"}
data: {a: b}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: copy
  namespace: NAMESPACE
  labels: {npu.openfuyao.com/component: agent}
  annotations: {npu.openfuyao.com/generated: "true"}
spec:
  replicas: 0
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec:
      containers: [{name: c, image: "example.com/team/other:1", command: [/npu-agent]}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-agent
  namespace: NAMESPACE
  labels: {npu.openfuyao.com/component: agent}
  annotations: {npu.openfuyao.com/generated: "true"}
spec:
  selector: {matchLabels: {c: d}}
  template:
    metadata: {labels: {c: d}}
    spec:
      nodeSelector: {runs: nowhere}
      containers: [{name: c, image: "example.com/team/other:1", command: [/npu-agent]}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: copy
  namespace: NAMESPACE
  labels: {npu.openfuyao.com/component: devicePlugin, npu.openfuyao.com/pool: retired}
  annotations: {npu.openfuyao.com/generated: "true"}
spec:
  selector: {matchLabels: {npu.openfuyao.com/component: nodeD}}
  template:
    metadata: {labels: {npu.openfuyao.com/component: nodeD}}
    spec:
      nodeSelector: {kubernetes.io/hostname: odd}
      containers: [{name: c, image: "example.com/team/other:1"}]
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: npu-uninstall
  namespace: NAMESPACE
  labels: {npu.openfuyao.com/uninstall: "true"}
  annotations: {npu.openfuyao.com/mounts: not JSON}
template:
  spec:
    containers: [{name: remove, image: "example.com/team/other:1", command: [/npu-setup]}]
