# Each is reported, not only the first.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  nodeD: {managed: "true", pollInterval: often, env: {A: b}}
  exporter: {resources: {limits: {cpu: lots}}}
  clusterd: false
