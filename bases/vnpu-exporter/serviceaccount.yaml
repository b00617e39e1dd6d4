apiVersion: v1
kind: ServiceAccount
metadata:
  name: xpu-exporter
  namespace: xpu
automountServiceAccountToken: false
