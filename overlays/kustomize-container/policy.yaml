apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
  annotations:
    # In an archive of "make release", this is the image that it pushed.
    config.kubernetes.io/function: |
      container:
        image: localhost/npu-render:dev
spec:
  release: v7.3.0
  rscontroller:
    managed: false # MindCluster retired it in 7.3.0.
  driver:
    version: "25.5.0"
