# Every node of rack-a is also in racks.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  pools:
  - {name: rack-a, nodeSelector: {example.com/rack: a}}
  - {name: racks, requirements: [{key: example.com/rack, operator: In, values: [a, b]}]}
