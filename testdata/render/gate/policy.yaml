# Another gate taint is tolerated in place of the default one.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}, gate: continuous, gateTaint: example.com/npu-pending, nodeLabels: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
