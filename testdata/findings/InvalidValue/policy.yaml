# Ranges, names, and what the API server would reject.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  release: v8.0.0
  namespace: NPU
  kubernetesVersion: 1.3
  nodeD: {pollInterval: 5, logRotate: {logLevel: verbose, compress: true}}
  exporter:
    tolerations: [{key: a, operator: Exists, value: b}]
    podAnnotations: {npu.openfuyao.com/approved-driver-version: 25.5.0}
    flags: {--port: 9100}
  host: {kubeletRoot: data/kubelet}
  ignoreWarnings: [UnknownField]
