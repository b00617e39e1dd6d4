apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: npu-exporter
  namespace: npu-exporter
spec:
  selector:
    matchLabels:
      npu.openfuyao.com/component: exporter
  endpoints:
  - port: http
    path: /metrics
