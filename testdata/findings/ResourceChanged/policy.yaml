# Dynamic vNPU is meant for the 310P, and reaches the training pool too.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  devicePlugin: {flags: {presetVirtualDevice: false}}
  pools:
  - {name: train, chip: 910B}
