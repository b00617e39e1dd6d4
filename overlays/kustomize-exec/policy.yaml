apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: npu-render
spec:
  release: v7.3.0
  rscontroller:
    managed: false # MindCluster retired it in 7.3.0.
  driver:
    version: "25.5.0"
