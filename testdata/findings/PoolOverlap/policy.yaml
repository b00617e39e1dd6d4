# An arm64 node can have a 310P.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  pools:
  - {name: arm, nodeSelector: {kubernetes.io/arch: arm64}}
  - {name: infer, chip: 310P, requirements: [{key: example.com/spare, operator: DoesNotExist}]}
