# Released: this policy must render in every later version, to the names in identities.txt.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  release: v26.1.0
  kubernetesVersion: "1.32"
  agent: {podMonitor: {enabled: true}, prometheusRule: {enabled: true}}
  driver: {version: 26.1.0}
  exporter: {serviceMonitor: {enabled: true}}
  vcscheduler: {imageSpec: {tag: v1.12.0-v26.1.0}}
  vccontroller: {imageSpec: {tag: v1.12.0-v26.1.0}}
  pools:
  - name: train
    nodeSelector: {example.com/rack: a}
    requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64, amd64]}]
    chip: 910B
    devices: 8
    acceleratorType: module-910b-8
    taints: [{key: example.com/train, value: "true", effect: NoSchedule}]
    startupTaints: [{key: example.com/cni, effect: NoExecute}]
    host: {kubeletRoot: /data/kubelet}
  - name: a-name-so-long-that-every-name-derived-from-it-must-be-cut-off
    chip: 310P
    nodeD: {imageSpec: {tag: v7.3.0}}
