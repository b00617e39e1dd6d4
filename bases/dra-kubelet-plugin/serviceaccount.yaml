apiVersion: v1
kind: ServiceAccount
metadata:
  name: npu-dra-plugin
  namespace: npu-system
