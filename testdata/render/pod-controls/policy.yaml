# Priority, strategy, probes, grace period, labels and annotations.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  exporter:
    priorityClassName: monitoring
    updateStrategy: {rollingUpdate: {maxSurge: 10%}}
    readinessProbe: {periodSeconds: 30}
    livenessProbe: {httpGet: {path: /metrics, port: http}}
    terminationGracePeriodSeconds: 0
    podLabels: {team: ml}
    podAnnotations: {example.com/note: "costs ${MONEY}"}
  devicePlugin:
    updateStrategy: {type: OnDelete}
  trainer:
    updateStrategy: {type: Recreate}
