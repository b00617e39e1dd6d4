# Labels and intervals on the monitors, and a flag of the agent.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  agent:
    imageSpec: {repository: registry.example.com/npu-agent, tag: v1}
    flags: {hold-down: 1m}
    podMonitor: {enabled: true, labels: {release: prometheus}, interval: 15s}
  exporter:
    serviceMonitor: {enabled: true, labels: {release: prometheus}, interval: 30s}
