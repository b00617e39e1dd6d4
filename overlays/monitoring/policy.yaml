# Scrapes, alerts and a dashboard, for a cluster with the Prometheus operator and Grafana's sidecar.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  release: v7.3.0
  rscontroller:
    managed: false
  driver:
    version: "25.5.0"
  agent:
    podMonitor: {enabled: true, labels: {release: prometheus}}
    prometheusRule: {enabled: true, labels: {release: prometheus}}
  exporter:
    serviceMonitor: {enabled: true, labels: {release: prometheus}, interval: 30s}
    prometheusRule: {enabled: true, labels: {release: prometheus}}
    dashboard: {enabled: true}
