apiVersion: v1
kind: ServiceAccount
metadata:
  name: mindio-acp
  namespace: npu-system
automountServiceAccountToken: false
