apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
  annotations:
    # Name the image that you built with "make image" and pushed to your registry.
    config.kubernetes.io/function: |
      container:
        image: localhost/npu-render:dev
spec:
  release: v7.3.0
  rscontroller:
    managed: false # MindCluster retired it in 7.3.0.
  driver:
    version: "25.5.0"
