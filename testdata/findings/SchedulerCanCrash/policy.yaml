apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  agent: {imageSpec: {registry: registry.example.com}}
  rscontroller: {managed: false}
  driver: {version: "25.5.0"}
  pools:
  - {name: serving, chip: 310P, sharing: {mode: dynamic}}
