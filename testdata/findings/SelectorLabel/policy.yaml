# A label against the selector, and a selector that other pods match.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  nodeD: {podLabels: {app: mine}}
  clusterd: {selectorLabels: {app.kubernetes.io/part-of: ascend-npu}}
