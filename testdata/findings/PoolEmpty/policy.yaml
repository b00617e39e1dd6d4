# No number is above 4 and below 5.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  pools:
  - name: none
    requirements:
    - {key: example.com/cards, operator: Gt, values: ["4"]}
    - {key: example.com/cards, operator: Lt, values: ["5"]}
