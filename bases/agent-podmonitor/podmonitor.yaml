apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: npu-agent
  namespace: npu-system
spec:
  selector:
    matchLabels:
      npu.openfuyao.com/component: agent
  podMetricsEndpoints:
  - port: metrics
    path: /metrics
    relabelings:
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_node_name]
      targetLabel: node
    - action: replace
      replacement: npu-agent
      targetLabel: job
