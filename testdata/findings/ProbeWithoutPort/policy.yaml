# 7.3.0 has no health port.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  devicePlugin:
    livenessProbe: {httpGet: {path: /, port: 11251}}
  trainer:
    livenessProbe: {periodSeconds: 5}
