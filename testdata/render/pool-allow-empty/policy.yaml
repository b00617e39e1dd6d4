# A pool that scales to zero. No pod restarts.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  pools:
  - {name: default, allowEmpty: true}
