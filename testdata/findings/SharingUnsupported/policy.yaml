apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  agent: {imageSpec: {registry: registry.example.com}}
  rscontroller: {managed: false}
  driver: {version: "25.5.0"}
  pools:
  - {name: train, chip: 910B, sharing: {mode: soft}}
  - {name: old, chip: "910", sharing: {mode: shared, count: 2}}
  - {name: edge, chip: "310", sharing: {mode: dynamic}}
