apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: xpu-exporter
  namespace: xpu
spec:
  selector:
    matchLabels:
      npu.openfuyao.com/component: vnpu.exporter
  endpoints:
  - port: http
    path: /metrics
