# No version for the default pool, and two for another.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  driver: {}
  pools:
  - {name: a, chip: 910B, driver: {version: 25.5.0, env: [{name: DRIVER_VERSION, value: 25.5.1}]}}
