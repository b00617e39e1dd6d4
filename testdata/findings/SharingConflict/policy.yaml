apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  agent: {imageSpec: {registry: registry.example.com}}
  rscontroller: {managed: false}
  driver: {version: "25.5.0"}
  pools:
  - name: infer
    chip: 310P
    sharing: {mode: static, slices: [{template: vir02, count: 3}]}
    devicePlugin: {flags: {use310PMixedInsert: "true", volcanoType: "false"}}
  - {name: train, chip: 910B, sharing: {mode: dynamic}}
