# A flag that is not listed may be new in it, and so is only a warning.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  release: v26.2.0
  nodeD: {flags: {brandNew: "1"}}
