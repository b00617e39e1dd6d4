apiVersion: v1
kind: ServiceAccount
metadata:
  name: npu-driver
  namespace: npu-system
automountServiceAccountToken: false
