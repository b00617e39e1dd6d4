# One parameter of the NPU plugin is changed; the others stay.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  vcscheduler: {arguments: {grace-over-time: 120}}
