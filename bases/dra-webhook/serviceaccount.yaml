apiVersion: v1
kind: ServiceAccount
metadata:
  name: dra-webhook
  namespace: npu-system
automountServiceAccountToken: false
