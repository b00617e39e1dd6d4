# A driver that is too old, and a chip that is too new.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  driver: {version: 24.1.RC3}
  pools: [{name: a5, chip: A5, driver: {version: 25.1.RC1}}]
