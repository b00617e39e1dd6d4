apiVersion: v1
kind: ServiceAccount
metadata:
  name: npu-sharing
  namespace: npu-system
automountServiceAccountToken: false
