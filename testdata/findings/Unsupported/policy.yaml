# The operator lets selectors keep two plugins apart. Here pools do that.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  ignoreWarnings: [InferredManifests, KubernetesCompatibility]
  kubernetesVersion: '1.34'
  devicePlugin: {nodeSelector: {cards: whole}}
  dra:
    managed: true
    nodeSelector: {cards: claims}
    kubeletPlugin: {}
    deviceClasses: {}
