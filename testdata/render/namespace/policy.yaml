# Only the agent, driver, runtime and MindIO move, and default is never rendered.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  namespace: default
  mindiotft: {managed: false}
  mindioacp: {managed: false}
