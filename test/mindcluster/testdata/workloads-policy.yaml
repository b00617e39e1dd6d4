apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: vendor-suite
spec:
  release: {{.}}
  ignoreWarnings: [AgentImage]
  driver: {managed: false}
  nodeD: {managed: false}
  exporter: {managed: false}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  vcscheduler:
    flags: {schedule-period: 300ms}
  pools:
  - {name: default, enabled: false}
  - name: first
    chip: "910"
    devices: 8
  - name: train
    chip: 910B
    devices: 8
    nodeSelector: {example.com/rack: train}
  - name: wide
    chip: 910B
    devices: 16
    nodeSelector: {example.com/rack: wide}
    taints: [{key: example.com/reserved, value: "true", effect: NoSchedule}]
  - name: super
    chip: A3
    devices: 16
    acceleratorType: module-a3-16-super-pod
  - name: infer
    chip: 310P
    devices: 4
    nodeSelector: {example.com/rack: infer}
  - name: shared
    chip: 310P
    devices: 2
    nodeSelector: {example.com/rack: shared}
    devicePlugin:
      flags: {shareDevCount: "4", volcanoType: "false"}
