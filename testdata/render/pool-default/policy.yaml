# The default pool is configured like any other, and keeps the plain names.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  pools:
  - name: default
    chip: 910B
    devices: 8
    exporter: {flags: {updateTime: 10}}
