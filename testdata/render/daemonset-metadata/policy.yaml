# Labels and annotations reach each DaemonSet and its pods, and no Deployment.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  daemonsets:
    labels: {app.kubernetes.io/managed-by: npu-operator}
    annotations: {example.com/owner: ml}
