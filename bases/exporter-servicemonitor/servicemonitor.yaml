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
    # A card gets new series whenever it changes hands. With the exporter's own timestamps, the old ones would stay for five minutes.
    honorTimestamps: false
    relabelings:
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_node_name]
      targetLabel: node
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_label_npu_openfuyao_com_pool]
      targetLabel: pool
    # A card's namespace is its workload's, and an idle card has none. Unlike honorLabels, this
    # keeps exported_namespace, and lets no exporter name another node.
    metricRelabelings:
    - action: replace
      sourceLabels: [id, exported_namespace]
      regex: .*;(.+)|.+;
      targetLabel: namespace
