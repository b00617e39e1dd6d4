# Resources merge key by key. The retired names work, and resources wins over them.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  clusterd:
    resources: {limits: {memory: 8Gi, ephemeral-storage: 1Gi}}
  vcscheduler:
    schedulerResources: {requests: {cpu: 200m, memory: 1Gi}}
    resources: {requests: {cpu: 2}}
