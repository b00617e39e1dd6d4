# The fields that the operator never read take effect.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  nodeD: {heartbeatInterval: 10, pollInterval: 120}
  ociRuntime: {interval: 600}
