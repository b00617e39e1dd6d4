# vNPU replaces the device plugin on every node, and its Volcano replaces MindCluster's.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  volcano: {flavor: vnpu}
  devicePlugin: {managed: false}
  clusterd: {managed: false}
  vnpu:
    managed: true
    nodeModeConfig: |
      nodeConfigs:
      - {name: npu-1, vnpu-mode: hard}
    clientUpdate: {}
    devicePlugin: {deviceSplitCount: 10}
    exporter: {managed: true, port: 9400, serviceMonitor: {enabled: true}}
