apiVersion: v1
kind: ServiceAccount
metadata:
  name: mindio-tft
  namespace: npu-system
automountServiceAccountToken: false
