apiVersion: v1
kind: ServiceAccount
metadata:
  name: npu-client-update
  namespace: xpu
automountServiceAccountToken: false
