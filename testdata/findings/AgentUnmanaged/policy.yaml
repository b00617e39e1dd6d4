# What the user must supply without the agent.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  agent:
    managed: false
    imageSpec: {repository: registry.example.com/npu-agent, tag: v1}
