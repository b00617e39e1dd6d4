apiVersion: v1
kind: ServiceAccount
metadata:
  name: npu-agent
  namespace: npu-system
