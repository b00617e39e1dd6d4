# The main image's secrets come first, then the init images', and none is repeated.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  trainer:
    imageSpec: {imagePullSecrets: [main, both]}
    initImageSpec: {imagePullSecrets: [both, init]}
