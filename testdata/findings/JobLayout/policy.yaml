# Servers with eight 910B cards.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  pools:
  - {name: default, enabled: false}
  - {name: train, chip: 910B, devices: 8, acceleratorType: module-910b-8}
