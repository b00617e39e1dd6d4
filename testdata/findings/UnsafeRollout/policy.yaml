# Two device plugins, or two installers, on one node.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  devicePlugin: {updateStrategy: {rollingUpdate: {maxSurge: 1}}}
  ociRuntime: {updateStrategy: {rollingUpdate: {maxSurge: 10%}}}
