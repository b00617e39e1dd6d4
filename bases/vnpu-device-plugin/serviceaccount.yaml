apiVersion: v1
kind: ServiceAccount
metadata:
  name: npu-device-plugin
  namespace: xpu
