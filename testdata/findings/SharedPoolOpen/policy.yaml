apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  agent: {imageSpec: {registry: registry.example.com}}
  rscontroller: {managed: false}
  driver: {version: "25.5.0"}
  pools:
  - {name: notebooks, chip: 310P, nodeSelector: {use: notebooks}, sharing: {mode: shared, count: 4}}
  - {name: serving, chip: 310P, nodeSelector: {use: serving}}
