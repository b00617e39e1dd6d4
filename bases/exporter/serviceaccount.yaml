apiVersion: v1
kind: ServiceAccount
metadata:
  name: npu-exporter
  namespace: npu-exporter
automountServiceAccountToken: false
