apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  agent: {imageSpec: {registry: registry.example.com}}
  rscontroller: {managed: false}
  driver: {version: "25.5.0"}
  pools:
  - name: infer
    chip: 310P
    devices: 4
    sharing: {mode: static, slices: [{template: vir04, count: 2, chips: [3, 4]}]}
  - name: train
    chip: 910B
    sharing: {mode: static, slices: [{template: vir04}, {template: vir05_1c_16g}, {template: vir06_1c_16g}]}
