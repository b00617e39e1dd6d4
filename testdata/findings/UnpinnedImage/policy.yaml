# Only the agent is left, and it has no digest.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  driver: {managed: false}
  ociRuntime: {managed: false}
  devicePlugin: {managed: false}
  nodeD: {managed: false}
  exporter: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  trainer: {managed: false}
  clusterd: {managed: false}
  volcano: {flavor: external}
  images: {requireDigests: true}
