apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  agent: {imageSpec: {registry: registry.example.com}}
  rscontroller: {managed: false}
  driver: {version: "25.5.0"}
  pools:
  - name: infer
    chip: 310P
    devicePlugin: {flags: {shareDevCount: "4", volcanoType: "false"}}
  vcscheduler: {managed: false}
  vccontroller: {managed: false}
  trainer: {managed: false}
