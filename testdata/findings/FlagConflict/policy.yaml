# Combinations that the programs reject.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  devicePlugin: {flags: {shareDevCount: 4}}
  exporter: {flags: {poll_interval: 2s}}
