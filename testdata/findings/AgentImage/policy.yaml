# The default image of the agent.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  agent: {}
